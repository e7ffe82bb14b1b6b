// Package delivery sends notices over a tenant's channels, until they arrive.
package delivery

import (
	"net/netip"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/encryption"
	"github.com/headgate-quota/headgate/internal/mail"
)

// Config sets up a Service.
type Config struct {
	dbloop.Env
	// Allowed are the networks that channels may reach although they are not public.
	Allowed []netip.Prefix
	// Mailer is nil if the operator has set up no mail.
	Mailer *mail.Mailer
	// Keyring reads and writes where channels send.
	Keyring encryption.Keyring
	// PublicURL starts the link by which a recipient confirms.
	PublicURL string
}

// Service keeps channels and the outbox, and does this node's share of the sending.
type Service struct {
	env       dbloop.Env
	keyring   encryption.Keyring
	mailer    *mail.Mailer
	publicURL string
	kinds     map[string]kind
	loops     *dbloop.Group
	// Tests, and the resolves that a deleted channel owes, have workers of their own, so they hold up no real notice.
	workers, testers, resolvers *workers
	// sendEnded wakes the dispatcher, since the channel's next delivery may have been waiting for this one.
	sendEnded chan struct{}

	delivered, retried, failed atomic.Uint64
}

// Open starts sending what is in the outbox.
func Open(config Config) *Service {
	s := &Service{
		env: config.Env, keyring: config.Keyring, mailer: config.Mailer, publicURL: config.PublicURL,
		kinds: newKinds(config), loops: dbloop.NewGroup(config.Env),
		workers: newWorkers(), testers: newWorkers(), resolvers: newWorkers(), sendEnded: make(chan struct{}, 1),
	}
	s.loops.Go(s.dispatch)
	s.loops.Every(expiryInterval, "expiring deliveries", s.expire)
	s.loops.Every(time.Minute, "expiring allowances", s.expireAllowances)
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

func (s *Service) now() time.Time { return database.Time(s.env.Now()) }
