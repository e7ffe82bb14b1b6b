package usage

import (
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestBatchSentTwiceCountsOnce(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.Decided(outcome("a", 1, f.at))
		counted := f.drain()
		batches := f.batchesOf(slices.Concat(counted.summaries, counted.details))
		require.True(t, f.writer.Offer(maxQueuedBytes, batches))
		// Stored but still in the queue is how a commit whose reply was lost leaves a batch.
		require.NoError(t, f.db.Write(t.Context(), batches[0].Write))
		f.Decided(outcome("a", 1, f.at))
		f.mustFlush()
		assert.EqualValues(t, 2, f.last(time.Hour, Filter{}).Checks)
		assert.EqualValues(t, 2, f.last(time.Hour, Filter{Key: keyID(1)}).Checks)
		assert.Zero(t, f.writer.QueuedBytes())
	})
}

func TestFiveMinutesOfFailedFlushesLoseNothing(t *testing.T) {
	t.Parallel()
	proxy, proxiedURL := testserver.StartProxyFor(t, testserver.PostgresURL(t))
	f := onPostgres(t, proxiedURL)

	proxy.Cut()
	for i := range 150 {
		f.at = f.at.Add(flushInterval)
		f.Decided(outcome("a", i%2, f.at))
		require.Error(t, f.flush(t.Context()))
	}
	proxy.Restore()
	require.Eventually(t, func() bool { return f.flush(t.Context()) == nil }, 2*time.Minute, 20*time.Millisecond)
	assert.EqualValues(t, 150, f.last(time.Hour, Filter{}).Checks)
	assert.EqualValues(t, 75, f.last(time.Hour, Filter{Key: keyID(1)}).Checks)
	assert.Zero(t, f.Dropped())
}

func TestFullBacklogGivesUpKeysBeforeTotals(t *testing.T) {
	t.Parallel()
	f := onSQLite(t)
	f.maxQueued = 8 << 10
	for i := range 100 {
		f.Decided(outcome("a", i, f.at))
		f.enqueue(f.drain())
		require.LessOrEqual(t, f.writer.QueuedBytes(), f.maxQueued)
	}
	f.mustFlush()
	byKey, err := f.Breakdown(t.Context(), "a", Query{From: f.at, To: f.at, Now: f.at}, Ranking{By: ByKey})
	require.NoError(t, err)
	assert.EqualValues(t, 100-byKey.Total, f.Dropped())
	assert.Greater(t, int(f.last(time.Hour, Filter{}).Checks), byKey.Total)
}

func TestBacklogHoldsFiveMinutesOfManyKeys(t *testing.T) {
	var m meters
	for key := range 10_000 {
		m.Decided(outcome("a", key, time.Unix(0, 0)))
	}
	h := m.drain()
	assert.Less(t, 150*sizeOf(slices.Concat(h.summaries, h.details)), maxQueuedBytes/2)
}

func TestDeletedTenantHoldsUpNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.Decided(outcome("b", 2, f.at))
		f.mustFlush()
		f.Decided(outcome("a", 1, f.at))
		f.Decided(outcome("b", 2, f.at))
		f.exec("DELETE FROM tenants WHERE id = 'b'")
		f.mustFlush()
		assert.EqualValues(t, 1, f.last(time.Hour, Filter{}).Checks)
		assert.Zero(t, f.blocks("tenant_id = 'b'"))
	})
}

func TestUnitsAndSumsAreBounded(t *testing.T) {
	t.Parallel()
	f := onSQLite(t)
	for i := range 100 {
		o := outcome("a", i, f.at)
		o.Request.Cost, o.Request.Units = math.MaxInt64/10, map[string]int64{fmt.Sprint("unit", i): 1}
		f.Decided(o)
	}
	f.mustFlush()
	report := f.last(time.Hour, Filter{})
	assert.Len(t, report.Units, maxUnits+1)
	assert.EqualValues(t, 100-maxUnits, report.Units[otherUnits])
	assert.EqualValues(t, int64(math.MaxInt64), report.Cost)
}

func TestMetersAreUsedAgainAndGivenUpAfterAPeak(t *testing.T) {
	var m meters
	o := outcome("a", 1, time.Unix(0, 0))
	m.Decided(o)
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		m.stripes[shardOf(o.KeyID)].drain(func(meterID, lines) {})
		o.At = o.At.Add(flushInterval)
		m.Decided(o)
	}))
	for key := range 1000 {
		m.Decided(outcome("a", key, o.At))
	}
	assert.EqualValues(t, 1001, m.drain().checks)
	m.Decided(o)
	assert.EqualValues(t, 1, m.drain().checks)
	assert.Zero(t, cap(m.stripes[shardOf(o.KeyID)].meters))
}
