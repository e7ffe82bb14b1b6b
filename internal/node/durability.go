package node

import (
	"context"

	"github.com/headgate-quota/headgate/internal/limiter"
)

func (n *Node) openMemory() (*limiter.Memory, error) {
	return limiter.NewMemory(limiter.MemoryConfig{Now: n.config.Now}), nil
}

func (n *Node) openCheckpoints(context.Context) error { return nil }
