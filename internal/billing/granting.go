package billing

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Grant adds credit, unless the idempotency key has done so already.
func (s *Service) Grant(ctx context.Context, tenantID, owner string, asked NewGrant) (Grant, error) {
	row, err := asked.row(tenantID, owner, s.now())
	if err != nil {
		return Grant{}, err
	}
	plans, err := s.config.Keys.PlansWithCredits(ctx, tenantID, row.Rule)
	if err != nil {
		return Grant{}, err
	}
	var replayed bool
	err = s.editGrants(ctx, tenantID, func(tx *gorm.DB) (err error) {
		// A repeat is answered first, since the rule may be gone by now, or the expiry past.
		if replayed, err = row.findEarlier(tx); replayed || err != nil {
			return err
		}
		if err := row.add(tx, len(plans) > 0); err != nil {
			return err
		}
		return audit.Record(tx, row.view(&wallet{}, s.now()))
	})
	if err != nil {
		return Grant{}, err
	}
	s.sweeper.inUse.Store(true)
	grants, err := s.current(context.WithoutCancel(ctx), row)
	grant := &grants[0]
	grant.Replayed = replayed
	if own, unread := s.config.Catalog.PlansOf(ctx, tenantID, row.Owner); unread == nil && !slices.ContainsFunc(own, func(name string) bool { return slices.Contains(plans, name) }) {
		grant.Warn("/rule", "%q has no key on a plan whose rule %q has credits, so the grant waits until it has", row.Owner, row.Rule)
	}
	return *grant, err
}

func (n *NewGrant) row(tenantID, owner string, now time.Time) (grantRow, error) {
	row := grantRow{
		TenantID: tenantID, ID: secret.NewID("grt"), Rule: strings.TrimSpace(n.Rule), Amount: int64(n.Amount), Note: strings.TrimSpace(n.Note),
		IdempotencyKey: strings.TrimSpace(string(n.IdempotencyKey)), CreatedAt: now,
	}
	if n.ExpiresAt.Set {
		row.ExpiresAt = new(database.Time(n.ExpiresAt.Value))
	}
	var err error
	switch row.Owner, err = wire.Label("owner", owner); {
	case err != nil:
	case row.Rule == "":
		err = fault.At("/rule", "rule is required")
	case utf8.RuneCountInString(row.Note) > maxNoteLength || !database.Storable(row.Note):
		err = fault.At("/note", "note must be text of at most %d characters", maxNoteLength)
	case len(row.IdempotencyKey) > maxKeyBytes || !database.Storable(row.IdempotencyKey):
		err = fault.At("/idempotency_key", "idempotency_key must be text of at most %d bytes", maxKeyBytes)
	}
	return row, cmp.Or(err, quota.ValidateGrant(n.Amount))
}

// findEarlier replaces the row with the one that has its idempotency key, if there is one.
func (g *grantRow) findEarlier(tx *gorm.DB) (bool, error) {
	if g.IdempotencyKey == "" {
		return false, nil
	}
	var earlier []grantRow
	err := grantsOf(tx, g.TenantID).Where("idempotency_key <> '' AND owner = ? AND idempotency_key = ?", g.Owner, g.IdempotencyKey).Find(&earlier).Error
	if err != nil || len(earlier) == 0 {
		return false, err
	}
	// The expiry may differ, since callers work it out from the time of each try.
	if e := earlier[0]; e.Rule != g.Rule || e.Amount != g.Amount {
		return false, fault.New(fault.Conflict, "this idempotency_key made another grant: %s, of %d for the rule %q", e.ID, e.Amount, e.Rule)
	}
	*g = earlier[0]
	return true, nil
}

func (g *grantRow) add(tx *gorm.DB, ruleExists bool) error {
	switch {
	case !ruleExists:
		return fault.At("/rule", `no plan has a rule %q with "credits": true`, wire.Excerpt(g.Rule))
	case g.ExpiresAt != nil && !g.ExpiresAt.After(g.CreatedAt):
		return fault.At("/expires_at", "expires_at must be in the future")
	}
	if err := grantsOf(tx, g.TenantID).Select("COALESCE(MAX(serial) + 1, ?)", algorithm.FirstGrant).Scan(&g.Serial).Error; err != nil {
		return err
	}
	if g.Serial >= algorithm.FirstGrant+maxTenantGrants {
		return fault.New(fault.Conflict, "a tenant can make at most 10 million grants")
	}
	err := editWallet(tx, g.wallet(), func(w *wallet) error {
		err := w.retire(tx, g.CreatedAt.UnixMicro())
		if len(w.grants) >= quota.MaxGrants {
			return fault.New(fault.Conflict, "an owner can hold at most %d grants for one rule; one stops counting 70 minutes after it is used up, expires or is voided", quota.MaxGrants)
		}
		w.grants, w.lastSerial = append(w.grants, g.inWallet()), g.Serial
		return err
	})
	if err != nil {
		return err
	}
	return tx.Create(g).Error
}
