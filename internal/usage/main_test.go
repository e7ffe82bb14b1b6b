package usage

import (
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

var quiet = slog.New(slog.DiscardHandler)

// fixture is a store whose loops the test runs itself, with the tenants "a" and "b".
type fixture struct {
	*Store
	t  testing.TB
	at time.Time
}

func onSQLite(t testing.TB) *fixture {
	return newFixture(t, dbtest.SQLite(t))
}

func onPostgres(t testing.TB, address string) *fixture {
	return newFixture(t, dbtest.Postgres(t, address))
}

func onBoth(t *testing.T, test func(t *testing.T, f *fixture)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, onSQLite(t))
	})
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, onPostgres(t, testserver.PostgresURL(t)))
	})
}

func newFixture(t testing.TB, db *database.DB) *fixture {
	f := &fixture{t: t, at: time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)}
	f.Store = newStore(dbloop.Env{DB: db, Logger: quiet, Now: func() time.Time { return f.at }})
	f.exec("INSERT INTO tenants (id, name, created_at) VALUES ('a', 'a', ?), ('b', 'b', ?)", f.at, f.at)
	return f
}

func (f *fixture) exec(statement string, values ...any) {
	require.NoError(f.t, f.db.Write(f.t.Context(), func(tx *gorm.DB) error { return tx.Exec(statement, values...).Error }))
}

func (f *fixture) blocks(condition string) (count int64) {
	require.NoError(f.t, f.db.Read(f.t.Context(), func(db *gorm.DB) error {
		return db.Table("usage_blocks").Where(condition).Count(&count).Error
	}))
	return count
}

func (f *fixture) mustFlush() { require.NoError(f.t, f.flush(f.t.Context())) }

func (f *fixture) mustRollUp() { require.NoError(f.t, f.rollUpAndExpire(f.t.Context())) }

// last reports on tenant a.
func (f *fixture) last(length time.Duration, filter Filter) *Report {
	report, err := f.Report(f.t.Context(), "a", Query{Filter: filter, From: f.at.Add(-length), To: f.at, Now: f.at})
	require.NoError(f.t, err)
	return report
}

func keyID(n int) string { return fmt.Sprintf("key_%032x", n) }

// outcome is a check against the rules r0, r1 and r2, of which those with the given numbers refuse it.
func outcome(tenantID string, key int, at time.Time, refusing ...int) *quota.Outcome {
	o := &quota.Outcome{
		Holder: &catalog.Holder{TenantID: tenantID, KeyID: keyID(key), Owner: keyID(key), PlanName: "p"}, At: at,
		Request: &plan.Request{Cost: 1}, Decision: &quota.Decision{Allowed: true}, Selection: &plan.Selection{},
	}
	for _, name := range []string{"r0", "r1", "r2"} {
		o.Claims, o.Applied = append(o.Claims, limiter.Claim{Cost: 1}), append(o.Applied, plan.Applied{Name: name})
		o.Verdicts = append(o.Verdicts, limiter.Verdict{Allowed: true})
	}
	for _, rule := range refusing {
		o.Verdicts[rule].Allowed, o.Decision.Allowed, o.Decision.Reason = false, false, quota.RateLimited
	}
	return o
}
