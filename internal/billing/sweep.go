package billing

import (
	"context"
	"crypto/rand"
	"sync/atomic"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

const (
	watchInterval = 250 * time.Millisecond
	// sweepInterval is for what no node hears of: the checks of nodes of the first release.
	sweepInterval = time.Hour
	beatInterval  = time.Second
	// missedBeats is how many of its own beats a node waits before it takes another for dead.
	missedBeats = 4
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

// peers are the other nodes, as only the loop of beats knows them.
type peers struct {
	self  string
	beats int64
	seen  map[string]sighting
}

// sighting says that a node has had so many beats since this node's beat of that number. No clocks are compared.
type sighting struct{ beats, since int64 }

type nodeRow struct {
	ID    string
	Beats int64
}

func (s *Service) beat(ctx context.Context) error {
	var nodes []nodeRow
	var inUse []int
	p := &s.peers
	err := s.db.Write(ctx, func(tx *gorm.DB) error {
		if err := database.Insert(tx, "billing_nodes", []nodeRow{{p.self, p.beats + 1}}, database.Upsert("id", "", "beats")); err != nil {
			return err
		}
		if !s.sweeper.inUse.Load() {
			if err := tx.Raw("SELECT 1 WHERE EXISTS (SELECT 1 FROM books) OR EXISTS (SELECT 1 FROM wallets)").Scan(&inUse).Error; err != nil {
				return err
			}
		}
		return tx.Table("billing_nodes").Find(&nodes).Error
	})
	if len(inUse) > 0 {
		s.sweeper.inUse.Store(true)
	}
	if err != nil {
		return err
	}
	dead := p.silentAmong(nodes)
	if len(dead) == 0 {
		return nil
	}
	s.Sweep() // if this node is killed before it has swept, its own row stays for another to find
	return s.db.DeleteAll(ctx, "billing_nodes", "id", gorm.Expr("id IN ?", dead))
}

func (p *peers) silentAmong(nodes []nodeRow) (silent []string) {
	seen := make(map[string]sighting, len(nodes))
	p.beats++
	for _, node := range nodes {
		last := p.seen[node.ID]
		if last.beats != node.Beats {
			last = sighting{node.Beats, p.beats}
		}
		if seen[node.ID] = last; p.beats-last.since >= missedBeats {
			silent = append(silent, node.ID)
		}
	}
	p.seen = seen
	return silent
}

// leave tells the other nodes that this one has left nothing undone.
func (s *Service) leave(ctx context.Context) error {
	if s.config.Lost == nil || s.sweeper.due.Load() || !s.sweeper.pending.Empty() {
		return nil
	}
	return s.db.DeleteAll(ctx, "billing_nodes", "id", gorm.Expr("id = ?", s.peers.self))
}
