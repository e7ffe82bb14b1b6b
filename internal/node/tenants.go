package node

import (
	"context"
	"strings"

	"github.com/headgate-quota/headgate/internal/tenant"
)

func (n *Node) openTenants(context.Context) error {
	mailer, err := n.config.mailer()
	if err != nil {
		return err
	}
	provider, err := n.provider()
	if err != nil {
		return err
	}
	s := &n.services
	s.Tenants = tenant.NewService(tenant.Config{
		DB: s.DB, SigningKey: n.signingKey, Counters: s.Counters, Mailer: mailer, PublicURL: n.PublicURL(), ClosedSignUp: n.config.Signup == "closed",
		OnSignUp: n.onSignUp, OnDelete: s.Catalog.Forget, Logger: s.Logger, Now: s.Now, HashMemoryKiB: n.config.HashMemoryKiB,
		Audit: s.Audit, Provider: provider, PasswordsOff: n.config.Passwords == "off",
		CallbackOrigin: strings.TrimRight(strings.TrimSpace(n.config.PublicURL), "/"),
	})
	n.onClose(s.Tenants.Close)
	return nil
}
