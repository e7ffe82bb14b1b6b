package preview

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
)

const (
	table      = "recordings"
	rowsAtOnce = 500
	everyPlan  = ""
	isBlock    = "weight > 0"
)

// row is a block or, with no weight, a gap.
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

type recorderRow struct {
	ID                string
	Since, SavedUntil int64
	Stopped           bool
}

func (recorderRow) TableName() string { return "recorders" }

// flush takes nothing new until the last rows are saved, so an outage cannot make memory grow. It
// vouches for the time up to now only after that.
func (s *Store) flush(ctx context.Context, stopping bool) error {
	s.flushing.Lock()
	defer s.flushing.Unlock()
	if err := s.save(ctx); err != nil {
		return err
	}
	now := s.config.Now().UnixMicro()
	s.collect(now)
	if err := s.save(ctx); err != nil {
		return err
	}
	s.self.SavedUntil, s.self.Stopped = now, stopping
	// Should the row have been deleted, nothing before this moment can be relied on.
	s.self.Since = now
	err := s.config.DB.Write(ctx, func(tx *gorm.DB) error {
		return tx.Clauses(clause.OnConflict{
			Columns: []clause.Column{{Name: "id"}}, DoUpdates: clause.AssignmentColumns([]string{"saved_until", "stopped"}),
		}).Create(&s.self).Error
	})
	if err != nil {
		return err
	}
	return s.trimOvergrown(ctx)
}

func (s *Store) collect(now int64) {
	for tenantID, found := range s.reels.Range {
		rows, trim, retired := found.(*reel).take(now)
		for _, r := range rows {
			s.unsaved = append(s.unsaved, s.numbered(r))
		}
		if trim {
			s.overgrown[tenantID.(string)] = true
		}
		if retired {
			s.reels.CompareAndDelete(tenantID, found)
		}
	}
}

// numbered gives ids that sort in the order of recording.
func (s *Store) numbered(r row) row {
	s.rowsMade++
	r.ID = fmt.Sprintf("%s%012x", s.self.ID, s.rowsMade)
	return r
}

func (s *Store) save(ctx context.Context) error {
	for len(s.unsaved) > 0 {
		some := s.unsaved[:min(len(s.unsaved), rowsAtOnce)]
		if err := s.config.DB.Write(ctx, func(tx *gorm.DB) error { return insert(tx, some) }); err != nil {
			return err
		}
		s.unsaved = s.unsaved[len(some):]
	}
	s.unsaved = nil
	return nil
}

// insert leaves out the rows of tenants that have been deleted.
func insert(tx *gorm.DB, rows []row) error {
	var named, existing []string
	for i := range rows {
		named = append(named, rows[i].TenantID)
	}
	if err := tx.Table("tenants").Where("id IN ?", slices.Compact(named)).Pluck("id", &existing).Error; err != nil || len(existing) == 0 {
		return err
	}
	kept := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !slices.Contains(existing, r.TenantID) })
	return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&kept).Error
}
