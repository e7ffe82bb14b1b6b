package node

import (
	"context"

	"github.com/headgate-quota/headgate/internal/usage"
)

func (n *Node) openUsage(context.Context) error {
	s := &n.services
	s.Usage = usage.Open(s.DB, s.Now, s.Logger)
	n.listeners = append(n.listeners, s.Usage)
	n.onClose(s.Usage.Close)
	return nil
}
