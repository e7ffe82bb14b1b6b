package checkpoint

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/local"
)

const (
	// paidMemory is how long Redis remembers a payment, and so how long its row may fail to be deleted.
	paidMemory      = 7 * 24 * time.Hour
	handOverTimeout = 10 * time.Second
)

// debtRow is a local.Debt that a node left behind when it stopped.
type debtRow struct {
	TenantID, Owner, Claim string
	ID                     []byte
	ExpiresAt              int64
}

// storeDebts keeps what this node still owes Redis, for any node to pay.
func (k *Keeper) storeDebts() error {
	ctx, cancel := context.WithTimeout(context.Background(), handOverTimeout)
	defer cancel()
	var rows []debtRow
	for _, debt := range k.fallback.HandOverDebts(ctx) {
		claim, _ := json.Marshal(debt.Claim) // always encodes
		rows = append(rows, debtRow{debt.Owner.Tenant, debt.Owner.Name, string(claim), debt.ID[:], debt.Expires.UnixMicro()})
	}
	for batch := range slices.Chunk(rows, batchSize) {
		err := k.db.Write(ctx, func(tx *gorm.DB) error {
			kept, err := database.WithoutDeletedTenants(tx, batch, func(r debtRow) string { return r.TenantID })
			if err != nil {
				return err
			}
			return database.Insert(tx, "debts", kept)
		})
		if err != nil {
			return fmt.Errorf("calendar usage that is owed to Redis could not be kept in the database, and is lost: %w", err)
		}
	}
	return nil
}

// payStoredDebts charges Redis with what stopped nodes have left, whichever tenant's it is.
func (k *Keeper) payStoredDebts(ctx context.Context) error {
	for k.redis.Healthy() {
		var rows []debtRow
		err := k.db.Read(ctx, func(db *gorm.DB) error { return db.Table("debts").Limit(batchSize).Find(&rows).Error })
		if err != nil || len(rows) == 0 {
			return err
		}
		debts, keys := make([]local.Debt, len(rows)), make([][]any, len(rows))
		for i, r := range rows {
			debts[i] = local.Debt{Owner: limiter.NewOwner(r.TenantID, r.Owner), ID: limiter.ID(r.ID), Expires: time.UnixMicro(r.ExpiresAt)}
			if err := json.Unmarshal([]byte(r.Claim), &debts[i].Claim); err != nil {
				return err
			}
			keys[i] = []any{r.TenantID, r.ID}
		}
		if len(k.fallback.Pay(ctx, debts, paidMemory)) > 0 {
			return nil // the whole batch is sent again, which charges nothing twice
		}
		for _, debt := range debts {
			if debt.Claim.Rule.Billed {
				k.ledgersChanged()
			} else {
				k.note(counter{debt.Owner.Tenant, debt.Owner.Name, debt.Claim.Counter}, 1)
			}
		}
		if err := k.db.DeleteAll(ctx, "debts", "tenant_id, id", gorm.Expr("(tenant_id, id) IN ?", keys)); err != nil {
			return err
		}
	}
	return nil
}
