package database

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
)

func selectOne(db *gorm.DB) error { return db.Exec("SELECT 1").Error }

// startSlowReports starts reports that each keep a connection until ctx ends, and returns once all run or wait.
func startSlowReports(ctx context.Context, t *testing.T, db *DB, running *sync.WaitGroup, tenantID string, reports int) {
	for range reports {
		running.Go(func() {
			_ = db.Report(ctx, tenantID, func(db *gorm.DB) error {
				return db.Connection(func(*gorm.DB) error {
					<-ctx.Done()
					return nil
				})
			})
		})
	}
	require.Eventually(t, func() bool { return db.shares.reports.tenants.Length(tenantID) == reports }, time.Minute, time.Millisecond)
}

func TestSlowReportsLeaveConnectionsForOthers(t *testing.T) {
	onBoth(t, func(t *testing.T, db *DB) {
		var running sync.WaitGroup
		defer running.Wait()
		ctx, finish := context.WithCancel(t.Context())
		defer finish()

		startSlowReports(ctx, t, db, &running, "greedy", maxCallsOfTenant)
		assert.Equal(t, fault.Overloaded, fault.KindOf(db.Report(ctx, "greedy", selectOne)))
		assert.NoError(t, db.Report(ctx, "modest", selectOne))

		for _, tenantID := range []string{"a", "b", "c", "d", "e", "f", "g", "h", "i", "j"} {
			startSlowReports(ctx, t, db, &running, tenantID, 1)
		}
		assert.NoError(t, db.Read(ctx, selectOne))
		assert.NoError(t, db.readList(ctx, "greedy", selectOne))
		assert.NoError(t, db.WriteInTurn(ctx, "greedy", selectOne))
	})
}
