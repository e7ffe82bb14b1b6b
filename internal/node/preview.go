package node

import (
	"context"

	"github.com/headgate-quota/headgate/internal/usage/preview"
)

// openPreview follows the decision log's retention, since a recording holds end users' ids too.
func (n *Node) openPreview(ctx context.Context) (err error) {
	s := &n.services
	s.Previews, err = preview.Open(ctx, preview.Config{
		Env: n.loopEnv(), Catalog: s.Catalog, Counters: s.Counters, Retention: s.DecisionLog.Retention(), Bounds: preview.DefaultBounds,
	})
	if err != nil {
		return err
	}
	n.listeners = append(n.listeners, s.Previews)
	n.onClose(s.Previews.Close)
	return nil
}
