package delivery

import (
	"context"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/secret"
)

// A rate lets so many sends through in any stretch of time of that length.
type rate struct {
	sends int
	per   time.Duration
}

// An allowance is what all nodes together may send to one place. It is kept in the database, and not with the counters,
// so it holds while Redis is down, which is when alerts are sent.
type allowance struct {
	id    string
	rates []rate
	// pausable means that the receiver can stop all sends for a while, by saying that it has had too many.
	pausable bool
	// isSpared reports whether a send that ended so does not count after all. Nil counts every send.
	isSpared func(failure *refusal) bool
}

func allowanceID(parts ...string) string { return secret.Hash(strings.Join(parts, "\x00")) }

type allowanceRow struct {
	ID string
	// Uses are times in microseconds, in order.
	Uses                   []int64 `gorm:"serializer:json"`
	PausedUntil, ExpiresAt time.Time
}

func (allowanceRow) TableName() string { return "allowances" }

func (r *allowanceRow) wait(rates []rate, now time.Time) time.Duration {
	wait := max(0, r.PausedUntil.Sub(now))
	for _, rate := range rates {
		if len(r.Uses) >= rate.sends {
			wait = max(wait, time.UnixMicro(r.Uses[len(r.Uses)-rate.sends]).Add(rate.per).Sub(now))
		}
	}
	return wait
}

func (r *allowanceRow) use(rates []rate, now time.Time) {
	var longest time.Duration
	for _, rate := range rates {
		longest = max(longest, rate.per)
	}
	r.Uses = append(slices.DeleteFunc(r.Uses, func(use int64) bool { return use <= now.Add(-longest).UnixMicro() }), now.UnixMicro())
	slices.Sort(r.Uses) // nodes' clocks differ
	r.keepUntil(now.Add(longest))
}

func (r *allowanceRow) giveBack(usedAt time.Time) {
	if i := slices.Index(r.Uses, usedAt.UnixMicro()); i >= 0 {
		r.Uses = slices.Delete(r.Uses, i, i+1)
	}
}

func (r *allowanceRow) pause(until time.Time) {
	if until.After(r.PausedUntil) {
		r.PausedUntil = until
		r.keepUntil(until)
	}
}

func (r *allowanceRow) keepUntil(end time.Time) {
	if end.After(r.ExpiresAt) {
		r.ExpiresAt = end
	}
}

// allowanceRows are locked, by id.
type allowanceRows map[string]*allowanceRow

// take uses all the allowances, or none and says how long to wait.
func (rows allowanceRows) take(wanted []allowance, now time.Time) (wait time.Duration) {
	for _, a := range wanted {
		wait = max(wait, rows[a.id].wait(a.rates, now))
	}
	if wait > 0 {
		return wait
	}
	for _, a := range wanted {
		rows[a.id].use(a.rates, now)
	}
	return 0
}

// changeAllowances locks rows in the order of their ids. A transaction takes them last, so none can deadlock on them.
func (s *Service) changeAllowances(tx *gorm.DB, wanted []allowance, change func(allowanceRows)) error {
	rows, err := s.lockAllowances(tx, wanted)
	if err != nil {
		return err
	}
	byID := allowanceRows{}
	for _, row := range rows {
		byID[row.ID] = row
	}
	if change(byID); len(rows) == 0 {
		return nil
	}
	for _, row := range rows {
		row.PausedUntil, row.ExpiresAt = database.Time(row.PausedUntil), database.Time(row.ExpiresAt)
	}
	return tx.Clauses(database.Upsert("id", "", "uses", "paused_until", "expires_at")).Create(rows).Error
}

func (s *Service) lockAllowances(tx *gorm.DB, wanted []allowance) (rows []*allowanceRow, err error) {
	var ids []string
	for _, a := range wanted {
		ids = append(ids, a.id)
	}
	if ids = slices.Compact(slices.Sorted(slices.Values(ids))); len(ids) == 0 {
		return nil, nil
	}
	unused := make([]allowanceRow, len(ids))
	for i, id := range ids {
		unused[i] = allowanceRow{ID: id, Uses: []int64{}, PausedUntil: time.Unix(0, 0).UTC(), ExpiresAt: s.now()}
	}
	// The update changes nothing, but unlike DO NOTHING it locks a row that exists.
	if err = tx.Clauses(database.Upsert("id", "", "id")).Create(unused).Error; err == nil {
		err = tx.Where("id IN ?", ids).Find(&rows).Error
	}
	return rows, err
}

func (s *Service) expireAllowances(ctx context.Context) error {
	return s.env.DB.DeleteAll(ctx, "allowances", "id", gorm.Expr("expires_at < ?", s.now()))
}
