package decisionlog_test

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
)

func TestAMillionSubjectsStayWithinBoundsAndHideNoHeavyOne(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *rig) {
		const strangers, heavyEvery = 1_000_000, 40
		rejectStranger, heavy := r.strangers("a"), r.outcome("a", "heavy", false)
		for i := 1; i <= strangers; i++ {
			if rejectStranger(); i%heavyEvery == 0 {
				r.Decided(heavy)
			}
			if i%250_000 == 0 {
				_, items := r.Held()
				assert.LessOrEqual(t, items, 600)
				r.flush()
			}
		}
		subjects, err := r.SubjectsByRule(t.Context(), "a", usage.Filter{}, r.clock.Now(), r.clock.Now(), decisionlog.MaxSubjects)
		require.NoError(t, err)
		assert.False(t, subjects.Exact)
		top := subjects.Items[0]
		assert.Equal(t, "heavy", top.User)
		assert.LessOrEqual(t, top.Rejected, int64(strangers/heavyEvery))
		assert.GreaterOrEqual(t, top.RejectedAtMost, int64(strangers/heavyEvery))
		assert.Less(t, top.RejectedAtMost-top.Rejected, int64(strangers/50))
		assert.EqualValues(t, 1, r.rows("subject_tallies"))
	})
}

func TestAFloodIsSampledAndCrowdsOutNeitherRejectionsNorAnotherTenant(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *rig) {
		start := r.clock.Now()
		r.decide(20_003, "a", "busy", true)
		r.decide(30, "a", "busy", false)
		r.decide(7, "b", "calm", true)

		log := r.log("a")
		assert.True(t, log.Sampled)
		assert.Equal(t, []decisionlog.Sampling{
			{Result: decisionlog.Allowed, Logged: 100, Checks: 20_003, Since: start, SampledFrom: &start, SampledTo: &start},
			{Result: decisionlog.Rejected, Logged: 30, Checks: 30, Since: start},
		}, log.Sampling)
		assert.False(t, r.log("b").Sampled)
		assert.Len(t, r.log("b").Items, 7)
	})
}

func TestChecksThatWaitForRoomAreStillAccountedFor(t *testing.T) {
	t.Parallel()
	r := onSQLite(t)
	for range 5 {
		r.decide(1000, "a", "busy", true)
		r.flush()
	}
	require.NoError(t, r.Close())
	assert.EqualValues(t, 5000, r.log("a").Sampling[0].Checks)
}

func TestAFullLogLosesItsOldestOfThatResultOnly(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *rig) {
		start := r.clock.Now()
		r.decide(1, "a", "u", false)
		r.decide(1, "b", "u", true)
		for range 28 {
			r.decide(100, "a", "u", true)
			r.flush()
			r.PassRealTime()
			r.clock.Advance(time.Second)
		}
		sampling := r.log("a").Sampling
		assert.EqualValues(t, 2500, sampling[0].Logged)
		assert.Equal(t, start.Add(3*time.Second), sampling[0].Since)
		assert.EqualValues(t, 1, sampling[1].Logged)
		assert.Len(t, r.log("b").Items, 1)
	})
}

func TestManyTenantsAreSavedInTurnAndIdleOnesForgotten(t *testing.T) {
	t.Parallel()
	r := onSQLite(t)
	for i := range 40 {
		r.addTenant(strconv.Itoa(i))
		r.decide(1, strconv.Itoa(i), "u", false)
	}
	r.flush()
	assert.EqualValues(t, 32, r.rows("decisions"))
	r.flush()
	assert.EqualValues(t, 40, r.rows("decisions"))

	r.PassRealTime()
	r.flush()
	buffers, _ := r.Held()
	assert.Zero(t, buffers)
	r.decide(1, "7", "u", false)
	assert.Equal(t, []string{"user=u×2"}, r.counts("7", r.clock.Now()))
	assert.Len(t, r.log("7").Items, 2)
}

func TestCountsAreExactWhileChecksAndFlushesRace(t *testing.T) {
	t.Parallel()
	r := onSQLite(t)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() { r.decide(5000, "a", "u", false) })
	}
	for range 5 {
		r.flush()
	}
	callers.Wait()
	assert.Equal(t, []string{"user=u×20000"}, r.counts("a", r.clock.Now()))
}

func TestADeletedTenantSpoilsNoFlush(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *rig) {
		r.decide(1, "a", "u", false)
		r.flush()
		r.decide(1, "a", "u", false)
		r.decide(1, "b", "u", false)
		r.exec("DELETE FROM tenants WHERE id = 'a'")
		r.flush()
		assert.EqualValues(t, 1, r.rows("decisions"))
		assert.EqualValues(t, 1, r.rows("subject_tallies"))
		assert.Zero(t, r.Dropped())
	})
}

func TestAFailedFlushIsRetriedAndAHopelessOneIsCounted(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *rig) {
		failFlushes := func(times int) {
			r.exec("ALTER TABLE subject_tallies RENAME TO away")
			for range times {
				require.Error(t, r.Flush(t.Context()))
			}
			r.exec("ALTER TABLE away RENAME TO subject_tallies")
		}
		r.decide(2, "a", "u", false)
		failFlushes(2)
		r.decide(1, "a", "u", false)
		assert.Equal(t, []string{"user=u×3"}, r.counts("a", r.clock.Now()))
		assert.Len(t, r.log("a").Items, 3)

		r.decide(1, "b", "u", false)
		failFlushes(3)
		assert.EqualValues(t, 2, r.Dropped())
		r.flush()
	})
}

func TestOldMinutesBecomeOneHourThoughTwoNodesRollUp(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *rig) {
		start, other := r.clock.Now(), r.another(day)
		for range 3 {
			r.decide(2, "a", "u", false)
			other.decide(1, "a", "u", false)
			r.clock.Advance(time.Minute)
		}
		other.flush()
		assert.Equal(t, []string{"user=u×6"}, r.counts("a", start.Add(90*time.Second)))

		r.clock.Advance(3 * time.Hour)
		var nodes sync.WaitGroup
		nodes.Go(func() { assert.NoError(t, other.ExpireAndRollUp(t.Context())) })
		r.expireAndRollUp()
		nodes.Wait()
		assert.EqualValues(t, 1, r.rows("subject_tallies"))
		assert.Equal(t, []string{"user=u×9"}, r.counts("a", start.Add(90*time.Second)))
		assert.Empty(t, r.counts("a", start.Add(time.Hour)))
	})
}

func TestExpiredRowsAreHiddenAtOnceAndThenDeleted(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *rig) {
		start := r.clock.Now()
		r.decide(1, "a", "old", false)
		r.clock.Advance(day + time.Second)
		r.decide(1, "a", "new", false)
		assert.Equal(t, []string{"user=new×1"}, r.counts("a", start))
		assert.Len(t, r.log("a").Items, 1)
		assert.EqualValues(t, 2, r.rows("decisions"))

		r.expireAndRollUp()
		assert.EqualValues(t, 1, r.rows("decisions"))
		assert.EqualValues(t, 1, r.rows("subject_tallies"))
	})
}

func TestSwitchedOffKeepsNothingAndPurges(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, r *rig) {
		r.decide(1, "a", "u", false)
		r.flush()
		off := r.another(0)
		off.expireAndRollUp()
		off.decide(1, "a", "u", false)
		require.NoError(t, off.Close())
		assert.Zero(t, r.rows("decisions")+r.rows("subject_tallies"))
	})
}
