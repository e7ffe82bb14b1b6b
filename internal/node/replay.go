package node

import (
	"context"

	"github.com/headgate-quota/headgate/internal/usage/replay"
)

// openReplay follows the trail's retention, since a recording holds end users' ids too.
func (n *Node) openReplay(ctx context.Context) (err error) {
	s := &n.services
	s.Replay, err = replay.Open(ctx, replay.Config{
		DB: s.DB, Catalog: s.Catalog, Retention: s.Trail.Retention(), Bounds: replay.DefaultBounds, Now: s.Now, Logger: s.Logger,
	})
	if err != nil {
		return err
	}
	n.listeners = append(n.listeners, s.Replay)
	n.onClose(s.Replay.Close)
	return nil
}
