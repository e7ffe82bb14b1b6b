package billing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	maxTenantGrants = 10_000_000
	maxNoteLength   = 500
	maxKeyBytes     = 256
)

// NewGrant gives an owner credit.
type NewGrant struct {
	// A calendar rule with credits, in any of the tenant's plans.
	Rule   string     `json:"rule" validate:"required" example:"spend"`
	Amount wire.Count `json:"amount" validate:"required" swaggertype:"integer" format:"int64"`
	// Default: never.
	ExpiresAt wire.Optional[time.Time] `json:"expires_at" swaggertype:"string" format:"date-time"`
	Note      string                   `json:"note"`
	// A repeat with the same key for the same owner adds nothing, however much later.
	IdempotencyKey wire.Identifier `json:"idempotency_key" swaggertype:"string"`
} // @name NewGrant

// Grant is some credit, and what has become of it.
type Grant struct {
	ID     string `json:"id" validate:"required"`
	Owner  string `json:"owner" validate:"required"`
	Rule   string `json:"rule" validate:"required"`
	Amount int64  `json:"amount" validate:"required" format:"int64"`
	Used   int64  `json:"used" validate:"required" format:"int64"`
	// What can still be spent. It is 0 once the grant has expired or been voided.
	Remaining      int64      `json:"remaining" validate:"required" format:"int64"`
	Note           string     `json:"note,omitzero"`
	IdempotencyKey string     `json:"idempotency_key,omitzero"`
	CreatedAt      time.Time  `json:"created_at" validate:"required" format:"date-time"`
	ExpiresAt      *time.Time `json:"expires_at,omitzero" format:"date-time"`
	VoidedAt       *time.Time `json:"voided_at,omitzero" format:"date-time"`
	// The idempotency_key had been used for this grant before, so nothing was added.
	Replayed bool `json:"replayed,omitzero"`
	wire.Warned
} // @name Grant

type grantRow struct {
	TenantID, ID, Owner, Rule, Note, IdempotencyKey string
	Serial, Amount, Used                            int64
	CreatedAt                                       time.Time
	ExpiresAt, VoidedAt                             *time.Time
}

func (grantRow) TableName() string { return "grants" }

func grantsOf(tx *gorm.DB, tenantID string) *gorm.DB {
	return database.OfTenant(tx, "grants", tenantID)
}

func (g *grantRow) wallet() walletKey { return walletKey{g.TenantID, g.Owner, g.Rule} }

func (g *grantRow) inWallet() algorithm.Grant {
	grant := algorithm.Grant{Serial: g.Serial, Amount: g.Amount, Expires: quota.NeverExpires}
	if g.ExpiresAt != nil {
		grant.Expires = min(g.ExpiresAt.UnixMicro(), grant.Expires)
	}
	return grant
}

func (s *Service) now() time.Time { return database.Time(s.config.Now()) }

// Grants lists an owner's grants, the newest first. An empty rule stands for all.
func (s *Service) Grants(ctx context.Context, tenantID, owner, rule string, page wire.Page) (wire.List[Grant], error) {
	order := database.Order[grantRow]{Column: "serial", Descending: true, Numeric: true, Of: func(g *grantRow) string { return fmt.Sprint(g.Serial) }}
	rows, err := database.List(ctx, s.db, tenantID, page, order, func(db *gorm.DB) *gorm.DB {
		return database.Matching(grantsOf(db, tenantID).Where("owner = ?", owner), map[string]string{"rule": rule})
	})
	if err != nil {
		return wire.List[Grant]{}, err
	}
	grants, err := s.current(ctx, rows.Items...)
	return wire.List[Grant]{Items: grants, NextCursor: rows.NextCursor}, err
}

// current syncs the grants' wallets, which also brings a new or voided grant to the store. While that is down, the
// figures are the database's, and the flushes go on trying.
func (s *Service) current(ctx context.Context, rows ...grantRow) ([]Grant, error) {
	keys := map[walletKey]bool{}
	for i := range rows {
		keys[rows[i].wallet()] = true
	}
	wallets, err := database.Query(ctx, s.db, func(db *gorm.DB) (map[walletKey]*wallet, error) {
		return walletsOf(db, slices.Collect(maps.Keys(keys)))
	})
	if err == nil {
		keys, _ = s.exchangeWallets(ctx, slices.Collect(maps.Values(wallets)))
	}
	for unsynced := range keys {
		s.changed.Add(unsynced.changed())
	}
	grants := make([]Grant, len(rows))
	for i := range rows {
		grants[i] = rows[i].view(cmp.Or(wallets[rows[i].wallet()], &wallet{}), s.now())
	}
	return grants, err
}

func (g *grantRow) view(w *wallet, now time.Time) Grant {
	grant := Grant{
		ID: g.ID, Owner: g.Owner, Rule: g.Rule, Amount: g.Amount, Used: g.Used, Note: g.Note, IdempotencyKey: g.IdempotencyKey,
		CreatedAt: g.CreatedAt, ExpiresAt: g.ExpiresAt, VoidedAt: g.VoidedAt,
	}
	if spent, known := w.spent[g.Serial]; known {
		grant.Used = spent.Used
	}
	if g.VoidedAt == nil && (g.ExpiresAt == nil || g.ExpiresAt.After(now)) {
		grant.Remaining = grant.Amount - grant.Used
	}
	return grant
}

// Void ends what is left of a grant, and keeps what was used. A second call changes nothing.
func (s *Service) Void(ctx context.Context, tenantID, owner, id string) error {
	var row grantRow
	err := s.editGrants(ctx, tenantID, func(tx *gorm.DB) error {
		if err := database.Found(grantsOf(tx, tenantID).Where("owner = ? AND id = ?", owner, id).Take(&row), "grant", id); err != nil || row.VoidedAt != nil {
			return err
		}
		row.VoidedAt = new(s.now())
		if err := grantsOf(tx, tenantID).Where("serial = ?", row.Serial).Update("voided_at", row.VoidedAt).Error; err != nil {
			return err
		}
		if err := audit.Record(tx, row.view(&wallet{}, s.now())); err != nil {
			return err
		}
		return editWallet(tx, row.wallet(), func(w *wallet) error {
			if i := slices.IndexFunc(w.grants, func(g algorithm.Grant) bool { return g.Serial == row.Serial }); i >= 0 {
				// Some minutes back, so that it has expired by the store's clock too.
				w.grants[i].Expires = min(w.grants[i].Expires, row.VoidedAt.Add(-5*time.Minute).UnixMicro())
			}
			return nil
		})
	})
	if err == nil {
		_, err = s.current(context.WithoutCancel(ctx), row)
	}
	return err
}

func (s *Service) editGrants(ctx context.Context, tenantID string, edit func(tx *gorm.DB) error) error {
	return s.db.WriteInTurn(ctx, tenantID, func(tx *gorm.DB) error {
		if err := database.LockJob(tx, "grants of "+tenantID); err != nil {
			return err
		}
		return edit(tx)
	})
}
