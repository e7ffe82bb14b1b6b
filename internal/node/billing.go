package node

import (
	"context"

	"github.com/headgate-quota/headgate/internal/billing"
)

func (n *Node) openBilling(context.Context) error {
	s := &n.services
	config := billing.Config{Env: n.loopEnv(), Keys: s.Keys, Catalog: s.Catalog, Delivery: s.Delivery, PublicURL: n.PublicURL()}
	if n.redis == nil {
		config.Books = n.memory
	} else {
		config.Books, config.Lost = n.redis, n.redis.NewLossWatch().Lost
	}
	s.Billing = billing.Open(config)
	n.listeners = append(n.listeners, s.Billing)
	n.onClose(s.Billing.Close)
	return nil
}
