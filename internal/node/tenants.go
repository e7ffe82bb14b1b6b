package node

import (
	"context"

	"github.com/headgate-quota/headgate/internal/tenant"
)

func (n *Node) openTenants(ctx context.Context) error {
	mailer, err := n.config.mailer()
	if err != nil {
		return err
	}
	s := &n.services
	s.Tenants, err = tenant.NewService(ctx, tenant.Config{
		DB: s.DB, Counters: s.Counters, Mailer: mailer, PublicURL: n.PublicURL(), ClosedSignUp: n.config.Signup == "closed",
		OnSignUp: n.onSignUp, OnDelete: s.Catalog.Forget, Logger: s.Logger, Now: s.Now, HashMemoryKiB: n.config.HashMemoryKiB,
		Audit: s.Audit,
	})
	n.onClose(s.Tenants.Close)
	return err
}
