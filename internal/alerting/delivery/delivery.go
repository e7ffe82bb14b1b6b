// Package delivery sends notices over a tenant's channels, until they arrive.
package delivery

import (
	"log/slog"
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/mail"
)

// Config sets up a Service.
type Config struct {
	DB *database.DB
	// Allowed are the networks that channels may reach although they are not public.
	Allowed []netip.Prefix
	// Mailer is nil if the operator has set up no mail.
	Mailer *mail.Mailer
	Logger *slog.Logger
	Now    func() time.Time
}

// Service keeps channels and the outbox, and does this node's share of the sending.
type Service struct {
	db      *database.DB
	kinds   map[string]kind
	logger  *slog.Logger
	clock   func() time.Time
	loops   *background.Group
	workers *workers
	// freed tells the dispatcher that a send has ended, which may have been holding up another.
	freed chan struct{}

	delivered, retried, failed atomic.Uint64
}

// Open starts sending what is in the outbox.
func Open(config Config) *Service {
	s := &Service{
		db: config.DB, kinds: newKinds(config), logger: config.Logger, clock: config.Now,
		loops: background.NewGroup(), workers: newWorkers(), freed: make(chan struct{}, 1),
	}
	s.loops.Go(s.dispatch)
	s.loops.Every(expiryInterval, s.expire)
	return s
}

// Close lets the sends under way finish and be recorded, so that none is lost or repeated.
func (s *Service) Close() error {
	s.loops.Stop()
	return nil
}

// Attempts counts this node's tries at delivery by result: delivered, retried, failed.
func (s *Service) Attempts() map[string]uint64 {
	return map[string]uint64{"delivered": s.delivered.Load(), "retried": s.retried.Load(), "failed": s.failed.Load()}
}

func (s *Service) now() time.Time { return database.Time(s.clock()) }

// report logs a failure of background work. An outage is logged once, by the database.
func (s *Service) report(doing string, err error) {
	if err != nil && fault.KindOf(err) != fault.Unavailable {
		s.logger.Error(doing+" failed", "error", err)
	}
}
