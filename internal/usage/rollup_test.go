package usage

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/dbloop"
)

const oneDay = 24 * time.Hour

func TestBlocksRollUpAndExpire(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		start := f.at.Add(90 * time.Minute)
		f.Decided(outcome("a", 1, start))
		f.mustFlush()
		for _, stage := range []struct {
			age    time.Duration
			blocks int64
		}{
			{0, 2}, {2 * time.Minute, 4}, {10 * time.Minute, 3}, {20 * time.Minute, 2}, {time.Hour, 4}, {7 * time.Hour, 3},
			{oneDay, 5}, {3 * oneDay, 4}, {15 * oneDay, 3}, {93 * oneDay, 2}, {397 * oneDay, 2},
		} {
			f.at = start.Add(stage.age)
			f.mustRollUp()
			assert.Equal(t, stage.blocks, f.blocks("1 = 1"), stage.age)
			assert.EqualValues(t, 1, f.last(stage.age, Filter{}).Checks, stage.age)
			assert.EqualValues(t, 1, f.last(stage.age, Filter{Key: keyID(1)}).Checks, stage.age)
			used, err := f.LastUse(t.Context(), "a", []string{keyID(1), keyID(2)})
			require.NoError(t, err)
			assert.Equal(t, map[string]time.Time{keyID(1): start}, used)
		}
		f.at = start.Add(402 * oneDay)
		f.mustRollUp()
		assert.Zero(t, f.blocks("1 = 1"))
	})
}

// Three nodes flush checks, some of them late, while they roll up and read. Whatever period an answer
// says that it covers, it must have exactly that period's checks.
func TestAnswersStayExactUnderRollUpsAndLateFlushes(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		random := rand.New(rand.NewPCG(4, 1))
		upTo := func() time.Duration {
			scales := []time.Duration{time.Minute, 20 * time.Minute, 8 * time.Hour, 20 * oneDay}
			return time.Duration(random.Int64N(int64(scales[random.IntN(len(scales))])))
		}
		env := dbloop.Env{DB: f.db, Logger: quiet, Now: f.now}
		nodes := []*Store{f.Store, newStore(env), newStore(env)}
		var made []time.Time
		for range 15 {
			f.at = f.at.Add(upTo())
			for _, node := range nodes {
				made = append(made, f.at.Add(-upTo()))
				node.Decided(outcome("a", len(made)%2, made[len(made)-1]))
				require.NoError(t, node.flush(t.Context()))
			}
			var running sync.WaitGroup
			for _, node := range nodes {
				running.Go(func() { assert.NoError(t, node.rollUpAndExpire(t.Context())) })
			}
			f.assertExact(made, upTo())
			running.Wait()
			f.assertExact(made, upTo())
		}
	})
}

func (f *fixture) assertExact(made []time.Time, length time.Duration) {
	within := func(p Period) (count int64) {
		for _, at := range made {
			if !at.Before(p.From) && at.Before(p.To) {
				count++
			}
		}
		return count
	}
	report := f.last(length, Filter{})
	assert.Equal(f.t, within(report.Period), report.Checks, report.Period)
	assert.LessOrEqual(f.t, len(report.Series), maxPoints)
	byKey, err := f.Breakdown(f.t.Context(), "a", Query{From: f.at.Add(-length), To: f.at, Now: f.at}, Ranking{By: ByKey})
	require.NoError(f.t, err)
	var sum int64
	for _, group := range byKey.Items {
		sum += group.Checks
	}
	assert.Equal(f.t, within(byKey.Period), sum, byKey.Period)
}

func TestWindowAndActiveTenants(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.at = f.at.Add(3*time.Hour + 7*time.Second)
		f.Decided(outcome("b", 9, f.at.Add(-2*time.Hour), 0))
		f.Decided(outcome("a", 1, f.at.Add(-2*time.Hour), 0))
		f.Decided(outcome("a", 1, f.at.Add(-13*time.Second), 1))
		f.Decided(outcome("a", 2, f.at.Add(-9*time.Second), 1, 2))
		f.Decided(outcome("a", 1, f.at))
		f.mustFlush()
		window := func(filter Filter, length time.Duration) Window {
			w, err := f.Windows(t.Context(), WindowSpan{length, filter.Key}, []WindowQuery{{TenantID: "b"}, {"a", filter.Plan, filter.Rule}}, f.at)
			require.NoError(t, err)
			return w[1]
		}
		for range 2 {
			assert.Equal(t, Window{2, 1, []RuleRejections{{"p", "r1", 1}, {"p", "r2", 1}}}, window(Filter{}, 10*time.Second))
			assert.Equal(t, Window{4, 3, []RuleRejections{{"p", "r1", 2}, {"p", "r0", 1}, {"p", "r2", 1}}}, window(Filter{}, oneDay))
			assert.Equal(t, Window{3, 1, []RuleRejections{{"p", "r2", 1}}}, window(Filter{Rule: "r2"}, 5*time.Minute))
			assert.Equal(t, Window{2, 1, []RuleRejections{{"p", "r1", 1}}}, window(Filter{Key: keyID(1)}, time.Hour))
			assert.Zero(t, window(Filter{Plan: "other"}, oneDay))
			for length, want := range map[time.Duration][]string{time.Minute: {"a"}, oneDay: {"a", "b"}} {
				active, err := f.ActiveTenants(t.Context(), f.at.Add(-length))
				require.NoError(t, err)
				assert.ElementsMatch(t, want, active)
			}
			f.mustRollUp()
		}
	})
}

// countStatements counts all but those that begin and end a transaction. It needs SQLite, where no loop runs beside the test.
func (f *fixture) countStatements() *int {
	statements := new(int)
	register := func(db *gorm.DB) error {
		count, on := func(*gorm.DB) { *statements++ }, db.Callback()
		return errors.Join(on.Query().Register("count", count), on.Row().Register("count", count), on.Raw().Register("count", count))
	}
	require.NoError(f.t, errors.Join(f.db.Read(f.t.Context(), register), f.db.Write(f.t.Context(), register)))
	return statements
}

func TestManyTenantsShareTheStatementsOfARollUpAndOfTheirWindows(t *testing.T) {
	t.Parallel()
	const tenants = 100
	f := onSQLite(t)
	var queries []WindowQuery
	for n := range tenants {
		id := fmt.Sprint(n)
		f.exec("INSERT INTO tenants (id, name, created_at) VALUES (?, '', ?)", id, f.at)
		for range n + 1 {
			f.Decided(outcome(id, 1, f.at))
		}
		queries = append(queries, WindowQuery{TenantID: id})
	}
	f.mustFlush()
	f.at = f.at.Add(2 * time.Minute)
	statements := f.countStatements()
	f.mustRollUp()
	windows, err := f.Windows(t.Context(), WindowSpan{Length: time.Hour}, queries, f.at)
	require.NoError(t, err)
	assert.Less(t, *statements, tenants/4)
	assert.EqualValues(t, 2*tenants, f.blocks("width = 60"))
	for n, window := range windows {
		assert.EqualValues(t, n+1, window.Checks)
	}
}

func TestOneTenantsDamagedBlockStopsNoOthersRollUp(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.Decided(outcome("a", 1, f.at))
		f.Decided(outcome("b", 1, f.at))
		f.mustFlush()
		f.exec("UPDATE usage_blocks SET data = ? WHERE tenant_id = 'b'", []byte{blockVersion + 1})
		f.at = f.at.Add(2 * time.Minute)
		require.ErrorIs(t, f.rollUpAndExpire(t.Context()), errUnreadableBlock)
		assert.EqualValues(t, 2, f.blocks("width = 60 AND tenant_id = 'a'"))

		_, err := f.Windows(t.Context(), WindowSpan{Length: time.Hour}, []WindowQuery{{TenantID: "a"}, {TenantID: "b"}}, f.at)
		assert.ErrorIs(t, err, errUnreadableBlock, "alerts then read the tenants apart")
	})
}
