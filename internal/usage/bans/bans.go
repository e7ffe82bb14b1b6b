// Package bans lists and lifts the bans in force. The counter store has them, under digests. This package remembers
// whose each is, and asks the store before it shows one.
package bans

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	saveInterval   = time.Second
	expiryInterval = time.Minute
)

// Ban shuts one subject out of the checks that one rule applies to.
type Ban struct {
	ID string `json:"id" validate:"required"`
	// Empty for a rule that all owners share.
	Owner string `json:"owner" validate:"required"`
	Plan  string `json:"plan" validate:"required"`
	Rule  string `json:"rule" validate:"required"`
	// Such as "user=42". It is left out for a rule without by, and once it is older than decisions are kept.
	Subject string    `json:"subject,omitzero"`
	Until   time.Time `json:"until" validate:"required" format:"date-time"`
	// How many bans the subject has had in a row, this one included.
	Count int64 `json:"count" validate:"required" format:"int64"`
	// The rule is in shadow mode, so nothing is refused.
	Shadow bool `json:"shadow,omitzero"`
} // @name BanInForce

type row struct {
	TenantID, ID, Owner, Plan, Rule, Subject, Claims string
	SeenAt, EndsAt                                   time.Time
}

// Register hears of bans on this node, and answers for those of all.
type Register struct {
	env       dbloop.Env
	counters  limiter.Store
	retention time.Duration
	writer    *dbloop.Writer
	seen      dbloop.Changes[sighting]
}

// Open keeps subjects for the retention, which may be 0.
func Open(env dbloop.Env, counters limiter.Store, retention time.Duration) *Register {
	r := &Register{env: env, counters: counters, retention: retention}
	r.writer = dbloop.NewWriter(env, dbloop.Buffer{What: "bans", Interval: saveInterval, Flush: r.save})
	r.writer.Start()
	r.writer.Every(expiryInterval, "expiring bans", r.expire)
	return r
}

// Close saves what has not been saved.
func (r *Register) Close() error { return r.writer.Close() }

// List leaves out the bans that were lifted, so a page may be short.
func (r *Register) List(ctx context.Context, tenantID, search string, page wire.Page) (wire.List[Ban], error) {
	byID := database.Order[row]{Column: "id", Of: func(b *row) string { return b.ID }}
	rows, err := database.List(ctx, r.env.DB, tenantID, page, byID, func(db *gorm.DB) *gorm.DB {
		unended := database.OfTenant(db, "bans", tenantID).Where("ends_at > ?", database.Time(r.env.Now()))
		return database.Containing(unended, "subject || ' ' || owner || ' ' || rule", search)
	})
	list, readings := wire.List[Ban]{Items: []Ban{}, NextCursor: rows.NextCursor}, make([]*limiter.Check, len(rows.Items))
	for i := 0; i < len(readings) && err == nil; i++ {
		if readings[i], err = rows.Items[i].reading(); err == nil {
			readings[i].Claims = readings[i].Claims[:1]
		}
	}
	if err != nil {
		return list, err
	}
	r.counters.Decide(ctx, readings...)
	for i, reading := range readings {
		if reading.Err != nil || reading.Result.Degraded {
			return list, limiter.ErrUnavailable
		}
		if standing := reading.Result.Verdicts[0].Detail.Ban(); standing.Left > 0 {
			ban := r.view(&rows.Items[i])
			ban.Count, ban.Shadow = standing.Count, reading.Claims[0].Role == limiter.Shadow
			list.Items = append(list.Items, ban)
		}
	}
	return list, nil
}

func (r *Register) view(b *row) Ban {
	ban := Ban{ID: b.ID, Owner: b.Owner, Plan: b.Plan, Rule: b.Rule, Until: b.EndsAt.UTC()}
	if r.env.Now().Sub(b.SeenAt) < r.retention {
		ban.Subject = b.Subject
	}
	return ban
}

// reading has the ban's claim first.
func (b *row) reading() (*limiter.Check, error) {
	check := &limiter.Check{Owner: limiter.NewOwner(b.TenantID, b.Owner), DryRun: true, OnFailure: limiter.Deny}
	return check, json.Unmarshal([]byte(b.Claims), &check.Claims)
}

// Lift ends a ban. The counter store is changed last, so that a failure there leaves the row and no audit entry.
func (r *Register) Lift(ctx context.Context, tenantID, id string) error {
	return r.env.DB.Write(ctx, func(tx *gorm.DB) error {
		var found row
		one := func() *gorm.DB { return database.OfTenant(tx, "bans", tenantID).Where("id = ?", id) }
		if err := database.Found(one().Take(&found), "ban", id); err != nil {
			return err
		}
		reading, err := found.reading()
		if err = cmp.Or(err, audit.Record(tx, r.view(&found)), one().Delete(nil).Error); err != nil {
			return err
		}
		return r.counters.Reset(ctx, reading.Owner, reading.Claims)
	})
}
