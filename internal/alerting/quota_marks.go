package alerting

import (
	"context"
	"encoding/hex"
	"fmt"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/secret"
)

// quotaMark records that a crossing has been announced, so that no node announces it again. A crossing has two: one
// for its period, and one for its period and limit.
type quotaMark struct {
	ID, TenantID, Counter string
	PeriodEnd             time.Time
}

func (k *crossingKey) markIDs() (ofPeriod, ofLimit string) {
	text := fmt.Sprintf("%s %v %x %d", k.alertID, k.threshold, k.counter[:], k.periodEnd)
	return secret.Hash(text)[:32], secret.Hash(fmt.Sprint(text, " ", k.limit))[:32]
}

// markNew marks and returns the crossings that are news: a counter's first in its period, and its first from below
// under another limit.
func markNew(tx *gorm.DB, tenantID string, crossings []*crossing) (fresh []*crossing, err error) {
	var ids, found []string
	for _, c := range crossings {
		ofPeriod, ofLimit := c.key.markIDs()
		ids = append(ids, ofPeriod, ofLimit)
	}
	if err := database.OfTenant(tx, "quota_marks", tenantID).Where(database.AnyOf(tx, "id", ids)).Pluck("id", &found).Error; err != nil {
		return nil, err
	}
	marked := map[string]bool{}
	for _, id := range found {
		marked[id] = true
	}
	var marks []quotaMark
	for _, c := range crossings {
		ofPeriod, ofLimit := c.key.markIDs()
		if marked[ofPeriod] && (marked[ofLimit] || !c.fromBelow) {
			continue
		}
		fresh, marked[ofPeriod], marked[ofLimit] = append(fresh, c), true, true
		for _, id := range []string{ofPeriod, ofLimit} {
			marks = append(marks, quotaMark{ID: id, TenantID: tenantID, Counter: hex.EncodeToString(c.key.counter[:]), PeriodEnd: c.ResetsAt})
		}
	}
	if len(fresh) == 0 {
		return nil, nil
	}
	return fresh, database.Insert(tx, "quota_marks", marks, clause.OnConflict{DoNothing: true})
}

// Reset implements quota.ResetListener. Without their marks, counters can set an alert off again.
func (w *quotaWatcher) Reset(ctx context.Context, holder *catalog.Holder, reset *plan.Selection) error {
	var counters []string
	claims := reset.Claims
	for i := range claims {
		if claims[i].Rule.Traits().Durable {
			counters = append(counters, hex.EncodeToString(claims[i].Counter[:]))
		}
	}
	if len(counters) == 0 {
		return nil
	}
	return w.db.Write(ctx, func(tx *gorm.DB) error {
		return database.OfTenant(tx, "quota_marks", holder.TenantID).Where("counter IN ?", counters).Delete(nil).Error
	})
}
