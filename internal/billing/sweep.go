package billing

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

const (
	watchInterval = 250 * time.Millisecond
	// sweepInterval is for what no node hears of: the checks of nodes of the first release.
	sweepInterval = time.Hour
)

// sweeper syncs every owner's books and wallets, apart from the flushes, so that those stay prompt.
type sweeper struct {
	due atomic.Bool
	// inUse says that some plan has books, and so that there is something to watch the store for.
	inUse   atomic.Bool
	pending dbloop.Changes[account]
}

// Sweep asks for every book and wallet to be synced soon.
func (s *Service) Sweep() { s.sweeper.due.Store(true) }

func (s *Service) startSweeps() {
	s.Sweep()
	s.writer.NowAndEvery(watchInterval, "restoring statements and balances", s.sweepIfDue)
	s.writer.Group.Group.Every(sweepInterval, func(context.Context) { s.Sweep() })
	if s.config.Lost != nil {
		s.peers = peers{self: rand.Text()}
		// The first beat comes before any check, or a node that is killed at once would be missed by nobody.
		const doing = "watching for nodes that were killed"
		s.config.Logged(doing, s.beat)(context.Background())
		s.writer.Every(beatInterval, doing, s.beat)
		s.writer.Every(watchInterval, "watching Redis for a loss of statements", s.watchForLoss)
	}
}

func (s *Service) watchForLoss(context.Context) error {
	if s.sweeper.inUse.Load() && s.config.Lost() {
		s.Sweep()
	}
	return nil
}

func (s *Service) sweepIfDue(ctx context.Context) error {
	if s.sweeper.due.Swap(false) {
		if err := s.config.Keys.EachAccount(ctx, s.sweepAccount); err != nil {
			s.Sweep()
			return err
		}
	}
	return s.sweeper.pending.Save(ctx, time.Now().Add(saveTime), s.sync)
}

func (s *Service) sweepAccount(caller *catalog.Caller) {
	books := caller.Plan.Books(plan.Context{Owner: caller.Counters, Terms: caller.Terms, Now: s.config.Now()})
	for i := range books.Claims {
		found := changeOf(&caller.Holder, books.Applied[i].Name, &books.Claims[i])
		found.What.guessed = true
		s.sweeper.pending.Add(found)
	}
}
