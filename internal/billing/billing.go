// Package billing turns the counters that enforce quotas into statements, and keeps owners' grants.
//
// The counter store has the truth: a book for each owner and calendar rule, with a figure for each cycle, and a wallet
// with the owner's grants. The database has a copy of both. Copying and restoring are one step, called a sync: the node
// sends the store the database's copy, the store takes what it has lost of it, and its answer is the next copy.
//
// A node syncs what its own checks have changed. If it is killed first, the figures are still in the store, and a sweep
// of all owners finds them.
package billing

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

const (
	saveInterval = 2 * time.Second
	// saveTime is how long a flush goes on starting batches, so that the next can bring in other tenants.
	saveTime = saveInterval * 3 / 4
)

// Config sets up a Service.
type Config struct {
	dbloop.Env
	Books    limiter.Books
	Keys     *catalog.Cache
	Catalog  *catalog.Store
	Delivery *delivery.Service
	// Lost reports whether the counter store may have lost data since the last call. It is nil for a store in this
	// process, which has no other nodes either.
	Lost      func() bool
	PublicURL string
}

// Service hears which books change on this node, and answers for statements and grants.
type Service struct {
	config  Config
	db      *database.DB
	writer  *dbloop.Writer
	changed dbloop.Changes[account]
	sweeper sweeper
	peers   peers
}

// account says whose book or wallet has changed.
type account struct {
	owner, rule, plan string
	calendar          algorithm.Calendar
	hasBook, credits  bool
	// guessed says that no check has named the plan and the calendar, so stored ones outrank them.
	guessed bool
}

type change = dbloop.Change[account]

func changeOf(holder *catalog.Holder, rule string, claim *limiter.Claim) change {
	return change{TenantID: holder.TenantID, ID: claim.Counter, Readings: 1, What: account{
		owner: holder.Owner, rule: rule, plan: holder.PlanName, calendar: claim.Rule.Calendar, hasBook: true, credits: claim.Rule.Credits,
	}}
}

// Open starts the work in the background.
func Open(config Config) *Service {
	s := &Service{config: config, db: config.DB}
	s.writer = dbloop.NewWriter(config.Env, dbloop.Buffer{What: "statements and balances", Interval: saveInterval, Flush: s.save, LastFlush: s.saveAll})
	s.writer.Start()
	s.startSweeps()
	s.writer.Every(saveInterval, "making statements final", s.closeDue)
	s.writer.Every(time.Second, "sending final statements", s.feedChannels)
	return s
}

// Close saves what has changed since the last time.
func (s *Service) Close() error { return s.writer.Close() }

// Decided implements quota.Listener. A rejection changes nothing, but one for want of credit may be due to a wallet
// that the store has lost.
func (s *Service) Decided(outcome *quota.Outcome) {
	for i := range outcome.Claims {
		claim := &outcome.Claims[i]
		if claim.Rule.Billed && (outcome.Decision.Allowed || claim.Rule.Credits && i < len(outcome.Verdicts) && !outcome.Verdicts[i].Allowed) {
			changed := changeOf(outcome.Holder, outcome.Applied[i].Name, claim)
			changed.Readings = outcome.ReadingsOf(i)
			s.changed.Add(changed)
		}
	}
}

// Settled implements quota.Listener.
func (s *Service) Settled(adjustment *quota.Adjustment) {
	for i := range adjustment.Claims {
		if claim := &adjustment.Claims[i]; claim.Rule.Billed {
			s.changed.Add(changeOf(&adjustment.Holder, adjustment.Rules[i].Name, claim))
		}
	}
}

// Reset implements quota.ResetListener. It syncs at once, so that no restore undoes a reset that was answered.
func (s *Service) Reset(ctx context.Context, holder *catalog.Holder, reset *plan.Selection) error {
	var batch []change
	for i := range reset.Claims {
		if claim := &reset.Claims[i]; claim.Rule.Billed {
			batch = append(batch, changeOf(holder, reset.Applied[i].Name, claim))
		}
	}
	failed, err := s.sync(ctx, batch)
	for _, c := range batch {
		if failed[c.ID] {
			s.changed.Add(c) // for the coming flushes
		}
	}
	return err
}

// sync is a dbloop.Saver.
func (s *Service) sync(ctx context.Context, batch []change) (map[[16]byte]bool, error) {
	failed := map[[16]byte]bool{}
	return failed, errors.Join(s.syncBooks(ctx, batch, failed), s.syncWallets(ctx, batch, failed))
}

func (s *Service) save(ctx context.Context) error {
	if s.changed.TakeDropped() > 0 {
		s.Sweep()
	}
	return s.changed.Save(ctx, time.Now().Add(saveTime), s.sync)
}

func (s *Service) saveAll(ctx context.Context) error {
	if err := s.changed.SaveAll(ctx, s.sync); err != nil {
		return err
	}
	return s.leave(ctx)
}

func failAll(batch []change, failed map[[16]byte]bool, err error) error {
	for i := 0; i < len(batch) && err != nil; i++ {
		failed[batch[i].ID] = true
	}
	return err
}

func encode(value any) string {
	text, _ := json.Marshal(value) // numbers and strings always encode
	return string(text)
}
