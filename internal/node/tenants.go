package node

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/headgate-quota/headgate/internal/httpapi"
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
		AuditEntries: n.config.TenantAuditEntries,
	})
	n.onClose(s.Tenants.Close)
	return err
}

// ResetLink makes a link that resets a member's password. It opens only the database, so it works
// beside a running server.
func ResetLink(ctx context.Context, settings Settings, email string) (link string, err error) {
	logger := slog.New(slog.DiscardHandler)
	n := &Node{config: Config{Settings: settings, Logger: logger}, services: httpapi.Services{Logger: logger, Now: time.Now}}
	if err = n.openDatabase(ctx); err == nil {
		err = n.openTenants(ctx)
	}
	if err == nil {
		link, err = n.services.Tenants.ResetLink(ctx, email)
	}
	return link, errors.Join(err, n.Close())
}
