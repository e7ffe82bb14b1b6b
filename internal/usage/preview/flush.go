package preview

import (
	"context"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
)

const (
	table      = "recordings"
	rowsAtOnce = 500
	everyPlan  = ""
	isBlock    = "weight > 0"
	// A flush writes a row for each busy plan, however few its checks. So for each rowsPerSkip rows, one flush is skipped.
	rowsPerSkip = 200
	// maxSkipped has a node flush once in each blockSpan, which is all that one row can hold.
	maxSkipped = int(time.Duration(blockSpan)*time.Microsecond/flushInterval) - 1
)

// row is a block of recorded checks or, if it has no weight, a gap: a time whose checks were not all recorded.
type row struct {
	TenantID, ID, Plan       string
	StartsAt, EndsAt, Weight int64
	Data                     []byte
}

func (row) TableName() string { return table }

func (r *row) interval() interval { return interval{r.StartsAt, r.EndsAt} }

func gapRow(tenantID, plan string, gap interval) row {
	return row{TenantID: tenantID, Plan: plan, StartsAt: gap.from, EndsAt: gap.to}
}

// recorderRow is one run of a node. From Since to SavedUntil, it has saved every check or else a gap.
type recorderRow struct {
	ID                string
	Since, SavedUntil int64
	Stopped           bool
}

func (recorderRow) TableName() string { return "recorders" }

// flushIfDue never skips a flush while so much is waiting that some tenant's buffer may fill.
func (s *Store) flushIfDue(ctx context.Context) error {
	if s.flushesToSkip--; s.flushesToSkip >= 0 && s.pending.Load() < s.config.Bounds.TenantPending/2 {
		return nil
	}
	return s.flush(ctx, false)
}

// flush saves the recorded checks, and only then tells the other nodes that this one has saved all up to now.
func (s *Store) flush(ctx context.Context, stopping bool) error {
	if s.config.Retention == 0 {
		return nil
	}
	var now int64
	err := s.writer.TakeAndSave(ctx, func() (batches []dbloop.Batch) {
		now = s.config.Now().UnixMicro()
		collected := s.collect(now)
		s.flushesToSkip = min(len(collected)/rowsPerSkip, maxSkipped)
		for rows := range slices.Chunk(collected, rowsAtOnce) {
			batches = append(batches, dbloop.Batch{Write: func(tx *gorm.DB) error { return insert(tx, rows) }})
		}
		return batches
	})
	if err != nil {
		return err
	}
	// Since is stored only if this node's row has been deleted, and then no earlier time can be relied on.
	s.self.Since, s.self.SavedUntil, s.self.Stopped = now, now, stopping
	err = s.config.DB.Write(ctx, func(tx *gorm.DB) error {
		return tx.Clauses(database.Upsert("id", "", "saved_until", "stopped")).Create(&s.self).Error
	})
	if err != nil {
		return err
	}
	return s.trimDue(ctx)
}

func (s *Store) collect(now int64) (collected []row) {
	for tenantID, found := range s.buffers.Range {
		rows, trim, removed := found.(*tenantBuffer).take(now)
		for _, r := range rows {
			collected = append(collected, s.withID(r))
		}
		if trim {
			s.dueForTrim[tenantID.(string)] = true
		}
		if removed {
			s.buffers.CompareAndDelete(tenantID, found)
		}
	}
	return collected
}

// withID gives the row an id that sorts in the order of recording.
func (s *Store) withID(r row) row {
	s.rowsMade++
	r.ID = fmt.Sprintf("%s%012x", s.self.ID, s.rowsMade)
	return r
}

func insert(tx *gorm.DB, rows []row) error {
	rows, err := database.WithoutDeletedTenants(tx, rows, func(r row) string { return r.TenantID })
	if err != nil {
		return err
	}
	return database.Insert(tx, table, rows, clause.OnConflict{DoNothing: true})
}
