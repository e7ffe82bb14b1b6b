package bans

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/wire"
)

// maxTenantBans bounds the rows of one tenant. Further bans are enforced all the same, but not listed.
const maxTenantBans = 100_000

const maxSubjectBytes = 512

type sighting struct {
	row
	claims []limiter.Claim
}

// Decided implements quota.Listener. Any check that meets a ban notes it, since the node that began it may have died.
func (r *Register) Decided(o *quota.Outcome) {
	for i := 0; i < len(o.InForce) && !o.Decision.Degraded; i++ {
		ban := &o.InForce[i]
		seen := sighting{claims: []limiter.Claim{*ban.Claim}, row: row{
			TenantID: o.TenantID, Owner: o.OwnerOf(ban.Claim), Plan: o.PlanName, Rule: o.Applied[ban.Rule].Name, SeenAt: o.At, EndsAt: o.At.Add(ban.Left),
		}}
		if r.retention > 0 {
			seen.Subject = strings.Clone(wire.Shorten(o.Applied[ban.Rule].Subject(), maxSubjectBytes))
		}
		// With its counter still full, the subject would be banned again at once. But a quota is never given back.
		if guarded := &o.Claims[ban.Rule]; !guarded.Rule.Traits().Durable {
			seen.claims = append(seen.claims, *guarded)
		}
		r.seen.Add(dbloop.Change[sighting]{TenantID: o.TenantID, ID: ban.Claim.Counter, What: seen, Readings: 1})
	}
}

// Settled implements quota.Listener.
func (r *Register) Settled(*quota.Adjustment) {}

func (r *Register) save(ctx context.Context) error {
	r.writer.Drop(r.seen.TakeDropped())
	return r.seen.Save(ctx, time.Now().Add(saveInterval), r.saveBatch)
}

func (r *Register) saveBatch(ctx context.Context, batch []dbloop.Change[sighting]) (map[[16]byte]bool, error) {
	rows, all := make([]row, len(batch)), make(map[[16]byte]bool, len(batch))
	for i, change := range batch {
		claims, _ := json.Marshal(change.What.claims) // always encodes
		b := change.What.row
		b.ID, b.Claims, b.SeenAt, b.EndsAt = fmt.Sprintf("ban_%x", change.ID), string(claims), database.Time(b.SeenAt), database.Time(b.EndsAt)
		b.Subject = strings.ToValidUTF8(strings.ReplaceAll(b.Subject, "\x00", "\uFFFD"), "\uFFFD")
		rows[i], all[change.ID] = b, true
	}
	slices.SortFunc(rows, func(a, b row) int { return strings.Compare(a.ID, b.ID) }) // so that nodes cannot deadlock
	err := r.env.DB.Write(ctx, func(tx *gorm.DB) error {
		kept, err := database.WithoutDeletedTenants(tx, rows, func(b row) string { return b.TenantID })
		if err == nil {
			kept, err = withinBounds(tx, kept, maxTenantBans)
		}
		if err != nil || len(kept) == 0 {
			return err
		}
		return database.Insert(tx, "bans", kept, database.Upsert("tenant_id, id", "", "plan", "subject", "claims", "seen_at", "ends_at"))
	})
	if err != nil {
		return all, err
	}
	return nil, nil
}

// withinBounds leaves out the new bans of a tenant that has no room for them. Its listed bans are still kept up to date.
func withinBounds(tx *gorm.DB, rows []row, most int64) (kept []row, err error) {
	type key struct{ TenantID, ID string }
	keys := make([]key, len(rows))
	for i, b := range rows {
		keys[i] = key{b.TenantID, b.ID}
	}
	listed, err := database.Lookup[key](tx, "bans", keys)
	if err != nil {
		return nil, err
	}
	isNew := make([]bool, len(rows))
	var growing []string
	for i, k := range keys {
		if isNew[i] = !slices.Contains(listed, k); isNew[i] {
			growing = append(growing, k.TenantID)
		}
	}
	if len(growing) == 0 {
		return rows, nil
	}
	stored, err := database.MapOf[int64](tx.Table("bans").Where(database.AnyOf(tx, "tenant_id", growing)).Select("tenant_id, COUNT(*)").Group("tenant_id"))
	for i, b := range rows {
		if !isNew[i] {
			kept = append(kept, b)
		} else if stored[b.TenantID]++; stored[b.TenantID] <= most {
			kept = append(kept, b)
		}
	}
	return kept, err
}

func (r *Register) expire(ctx context.Context) error {
	now := database.Time(r.env.Now())
	forget := func(rows *gorm.DB) *gorm.DB { return rows.Update("subject", "") }
	return errors.Join(
		r.env.DB.DeleteAll(ctx, "bans", "tenant_id, id", gorm.Expr("ends_at <= ?", now)),
		r.env.DB.ChangeAll(ctx, "bans", "tenant_id, id", gorm.Expr("subject <> '' AND seen_at <= ?", now.Add(-r.retention)), forget),
	)
}
