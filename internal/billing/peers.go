package billing

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// A node that has gone silent may be dead, or only cut off from the database and still admitting checks until it is
// killed later. So the others sweep several times, each after four times the wait before: 4 s, 16 s, and on to 17 minutes.
const (
	beatInterval = time.Second
	// missedBeats is how many of its own beats a node waits before the first sweep for another.
	missedBeats = 4
	// sweepsPerSilence is how many there are before the node is forgotten, and left to the hourly sweep.
	sweepsPerSilence = 5
)

// peers are the other nodes, as only the loop of beats knows them.
type peers struct {
	self  string
	beats int64
	seen  map[string]sighting
}

// sighting says that a node's row has been the same since this node's beat of that number. No clocks are compared.
type sighting struct {
	row   nodeRow
	since int64
}

type nodeRow struct {
	ID string
	// Sweeps counts those that any node has made for this one since its last beat.
	Beats, Sweeps int64
}

func (s *Service) beat(ctx context.Context) error {
	var nodes []nodeRow
	var inUse []int
	p := &s.peers
	err := s.db.Write(ctx, func(tx *gorm.DB) error {
		if err := database.Insert(tx, "billing_nodes", []nodeRow{{ID: p.self, Beats: p.beats + 1}}, database.Upsert("id", "", "beats", "sweeps")); err != nil {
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
	silent := p.dueForSweep(nodes)
	if len(silent) == 0 {
		return nil
	}
	s.Sweep() // if this node is killed before it has swept, its own row stays for another to find
	return s.db.Write(ctx, func(tx *gorm.DB) error { return countSweep(tx, silent) })
}

func (p *peers) dueForSweep(nodes []nodeRow) (silent []nodeRow) {
	seen := make(map[string]sighting, len(nodes))
	p.beats++
	for _, node := range nodes {
		last := p.seen[node.ID]
		if last.row != node {
			last = sighting{node, p.beats}
		}
		if seen[node.ID] = last; p.beats-last.since >= missedBeats<<(2*node.Sweeps) {
			silent = append(silent, node)
		}
	}
	p.seen = seen
	return silent
}

// countSweep passes over a node that has been heard from since its row was read, or that another node has swept for.
func countSweep(tx *gorm.DB, silent []nodeRow) error {
	asRead := make([][]any, len(silent))
	for i, node := range silent {
		asRead[i] = []any{node.ID, node.Beats, node.Sweeps}
	}
	if err := tx.Exec("UPDATE billing_nodes SET sweeps = sweeps + 1 WHERE (id, beats, sweeps) IN ?", asRead).Error; err != nil {
		return err
	}
	return tx.Exec("DELETE FROM billing_nodes WHERE sweeps >= ?", sweepsPerSilence).Error
}

// leave tells the other nodes that this one has left nothing undone.
func (s *Service) leave(ctx context.Context) error {
	if s.config.Lost == nil || s.sweeper.due.Load() || !s.sweeper.pending.Empty() {
		return nil
	}
	return s.db.DeleteAll(ctx, "billing_nodes", "id", gorm.Expr("id = ?", s.peers.self))
}
