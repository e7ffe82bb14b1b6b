package node

import (
	"context"

	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/usage"
)

func (n *Node) loopEnv() dbloop.Env {
	return dbloop.Env{DB: n.services.DB, Logger: n.services.Logger, Now: n.services.Now, Progress: &n.progress, Speedup: n.config.Speedup}
}

func (n *Node) openUsage(context.Context) error {
	s := &n.services
	s.Usage = usage.Open(n.loopEnv())
	n.listeners = append(n.listeners, s.Usage)
	n.onClose(s.Usage.Close)
	return nil
}
