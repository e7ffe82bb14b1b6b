package preview_test

import (
	"fmt"
	"log/slog"
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/usage/preview"
)

func openStore(t testing.TB, db *database.DB, clock *apitest.Clock, bounds preview.Bounds) *preview.Store {
	store, err := preview.Open(t.Context(), preview.Config{
		Env:       dbloop.Env{DB: db, Now: clock.Now, Logger: slog.New(slog.NewTextHandler(t.Output(), nil))},
		Retention: 24 * time.Hour, Bounds: bounds,
	})
	require.NoError(t, err)
	return store
}

func outcome(tenantID, planName string, at time.Time, user int) *quota.Outcome {
	subject := plan.Subject{
		User: fmt.Sprint("user-", user), IP: netip.AddrFrom4([4]byte{192, 0, 2, byte(user)}), Method: "GET", Endpoint: plan.ParseEndpoint("/orders"),
	}
	return &quota.Outcome{
		Holder: &catalog.Holder{TenantID: tenantID, PlanName: planName, Owner: "o"}, At: at,
		Request: &plan.Request{Subject: subject, Cost: 1}, Decision: &quota.Decision{Allowed: true},
	}
}

func TestEachBoundHolds(t *testing.T) {
	const bound, plans, checksEach = 20_000, 3, 2000
	const ofPlan, ofTenant = "SELECT SUM(weight) FROM recordings WHERE plan = 'p'", "SELECT SUM(weight) FROM recordings"
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team, db := api.SignUp(t), api.Database(t)
		team.PutPlan("p", noLimits)
		var tenantID string
		require.NoError(t, db.Read(t.Context(), func(tx *gorm.DB) error { return tx.Raw("SELECT id FROM tenants").Scan(&tenantID).Error }))
		var bounds preview.Bounds
		for limit, query := range map[*int64]string{
			&bounds.PlanBudget: ofPlan, &bounds.PlanKept: ofPlan, &bounds.TenantBudget: ofTenant, &bounds.TenantKept: ofTenant,
		} {
			require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("DELETE FROM recordings").Error }))
			bounds = preview.DefaultBounds
			*limit = bound
			start := clock.Now()
			store := openStore(t, db, clock, bounds)
			// A flush part of the way through would have the only trim that so few checks are due.
			store.StopLoops()
			for i := range plans * checksEach {
				at := start.Add(time.Duration(i) * 40 * time.Millisecond)
				store.Decided(outcome(tenantID, "pqr"[i%plans:][:1], at, i))
			}
			store.Decided(outcome("a deleted tenant", "p", start, 0))
			clock.Advance(5 * time.Minute)
			require.NoError(t, store.Close())

			assert.InDelta(t, 0.9*bound, dbtest.Number(t, db, query), 0.12*bound, "%+v", bounds)
			// A check of p comes every 120 ms, so none is missing within the span.
			answer := askForPreview(team, noLimits).Has(`{"span.stretches": 1}`)
			assert.Equal(t, answer.At("span.recorded_ms").Int()/120+1, answer.At("span.checks").Int(), "%+v", bounds)
		}
	})
}

func TestManyBusyPlansAreSavedLessOften(t *testing.T) {
	t.Parallel()
	db := dbtest.SQLite(t)
	require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error {
		return tx.Exec("INSERT INTO tenants (id, name, created_at) VALUES ('t', 't', CURRENT_TIMESTAMP)").Error
	}))
	clock := apitest.NewClock()
	store := openStore(t, db, clock, preview.DefaultBounds)
	store.StopLoops()
	var rows []int64
	for _, busyPlans := range []int{1, 400, 1, 1, 1, 1} {
		for name := range busyPlans {
			store.Decided(outcome("t", fmt.Sprint(name), clock.Now(), 1))
		}
		require.NoError(t, store.Tick(t.Context()))
		rows = append(rows, dbtest.Number(t, db, "SELECT COUNT(*) FROM recordings"))
	}
	assert.Equal(t, []int64{1, 401, 401, 401, 402, 403}, rows)
}

// BenchmarkRecording is one period of a plan with 20,000 checks a second, saving included.
func BenchmarkRecording(b *testing.B) {
	const interval, period = 50 * time.Microsecond, 5 * time.Minute
	db := dbtest.SQLite(b)
	require.NoError(b, db.Write(b.Context(), func(tx *gorm.DB) error {
		return tx.Exec("INSERT INTO tenants (id, name, created_at) VALUES ('t', 't', CURRENT_TIMESTAMP)").Error
	}))
	clock, outcomes := apitest.NewClock(), make([]*quota.Outcome, 10_000)
	for i := range outcomes {
		outcomes[i] = outcome("t", "p", time.Time{}, i)
	}
	for b.Loop() {
		store, start := openStore(b, db, clock, preview.DefaultBounds), clock.Now()
		for i := range int(period / interval) {
			o := outcomes[i%len(outcomes)]
			o.At = start.Add(time.Duration(i) * interval)
			store.Decided(o)
		}
		clock.Advance(period)
		require.NoError(b, store.Close())
	}
	b.ReportMetric(100*b.Elapsed().Seconds()/float64(b.N)/period.Seconds(), "%core")
}
