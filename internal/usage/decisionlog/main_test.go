package decisionlog_test

import (
	"encoding/binary"
	"log/slog"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/testserver"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
	"github.com/headgate-quota/headgate/internal/wire"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	day        = 24 * time.Hour
	onePerUser = `{"rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h"}]}`
)

var quiet = slog.New(slog.DiscardHandler)

// rig is a store on a real database, whose flushes and expiry the test runs itself.
type rig struct {
	*decisionlog.Store
	t     testing.TB
	db    *database.DB
	clock *apitest.Clock
	plan  *plan.Plan
}

func onBothDatabases(t *testing.T, test func(t *testing.T, r *rig)) {
	t.Parallel()
	for name, open := range map[string]func(testing.TB) *rig{"sqlite": onSQLite, "postgres": onPostgres} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

func onSQLite(t testing.TB) *rig {
	return newRig(t, dbtest.SQLite(t))
}

func onPostgres(t testing.TB) *rig {
	return newRig(t, dbtest.Postgres(t, testserver.PostgresURL(t)))
}

func newRig(t testing.TB, db *database.DB) *rig {
	var spec plan.Spec
	require.NoError(t, plan.Decode([]byte(onePerUser), &spec))
	compiled, err := plan.Compile(spec)
	require.NoError(t, err)
	r := (&rig{t: t, db: db, clock: apitest.NewClock(), plan: compiled}).another(day)
	r.addTenant("a")
	r.addTenant("b")
	return r
}

// another is one more node's store.
func (r rig) another(retention time.Duration) *rig {
	r.Store = decisionlog.Open(dbloop.Env{DB: r.db, Logger: quiet, Now: r.clock.Now}, retention)
	r.StopLoops()
	return &r
}

func (r *rig) exec(statement string, values ...any) {
	require.NoError(r.t, r.db.Write(r.t.Context(), func(tx *gorm.DB) error { return tx.Exec(statement, values...).Error }))
}

func (r *rig) addTenant(id string) {
	r.exec("INSERT INTO tenants (id, name, created_at) VALUES (?, ?, ?)", id, id, r.clock.Now())
}

func (r *rig) rows(table string) (count int64) {
	require.NoError(r.t, r.db.Read(r.t.Context(), func(tx *gorm.DB) error { return tx.Table(table).Count(&count).Error }))
	return count
}

func (r *rig) flush() { require.NoError(r.t, r.Flush(r.t.Context())) }

func (r *rig) expireAndRollUp() { require.NoError(r.t, r.ExpireAndRollUp(r.t.Context())) }

func (r *rig) outcome(tenantID, user string, allowed bool) *quota.Outcome {
	request := &plan.Request{Subject: plan.Subject{User: user}, Cost: 1}
	selection := r.plan.Select(request, plan.Context{Owner: limiter.NewOwner(tenantID, "o"), Now: r.clock.Now()})
	decision := &quota.Decision{Allowed: allowed, Rule: "r", Rules: []quota.RuleDecision{{Name: "r", Allowed: allowed}}}
	if !allowed {
		decision.Reason = quota.RateLimited
	}
	return &quota.Outcome{
		Holder: &catalog.Holder{TenantID: tenantID, KeyID: "key_019b56c0ffee70008000000000000001", Owner: "o", PlanName: "p"},
		At:     r.clock.Now(), Request: request, Decision: decision, Selection: &selection,
	}
}

func (r *rig) decide(times int, tenantID, user string, allowed bool) {
	outcome := r.outcome(tenantID, user, allowed)
	for range times {
		r.Decided(outcome)
	}
}

// strangers returns a function that rejects a new subject each time. It reuses one outcome, whose
// counter the store copies, because a million real ones would take most of the test's time.
func (r *rig) strangers(tenantID string) func() {
	outcome, n := r.outcome(tenantID, "stranger", false), uint64(0)
	return func() {
		n++
		binary.BigEndian.PutUint64(outcome.Claims[0].Counter[:], n)
		r.Decided(outcome)
	}
}

func (r *rig) log(tenantID string) decisionlog.Log {
	filter := decisionlog.LogFilter{To: r.clock.Now()}
	log, err := r.Decisions(r.t.Context(), tenantID, filter, wire.Page{Limit: 100})
	require.NoError(r.t, err)
	return log
}

// counts has "SUBJECT×REJECTED" for the top subjects since a time.
func (r *rig) counts(tenantID string, from time.Time) (counts []string) {
	top, err := r.TopSubjects(r.t.Context(), tenantID, usage.Filter{}, from, r.clock.Now(), 3)
	require.NoError(r.t, err)
	for _, subject := range top {
		counts = append(counts, subject.Subject+"×"+strconv.FormatInt(subject.Rejected, 10))
	}
	return counts
}
