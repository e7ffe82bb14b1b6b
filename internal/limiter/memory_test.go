package limiter

import (
	"encoding/binary"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (m *Memory) held() (entries int) {
	for i := range m.shards {
		entries += len(m.shards[i].entries) + len(m.shards[i].quotas)
	}
	return entries
}

// flood charges one counter for each of many subjects. Its IDs are serial numbers, as digests would
// take most of the test's time.
func flood(m *Memory, scope Scope, subjects uint64) {
	check := &Check{Scope: scope, Claims: []Claim{{Rule: windowOf(1, time.Minute), Cost: 1}}}
	for subject := range subjects {
		binary.LittleEndian.PutUint64(check.Claims[0].Counter[:], subject)
		m.decide(check)
	}
}

func TestAMillionSubjectsStayUnderTheCapAndExpire(t *testing.T) {
	t.Parallel()
	const maxEntries = 1000
	r := newRig(t, func(now func() time.Time) Store { return NewMemory(MemoryConfig{Now: now, MaxEntries: maxEntries}) })
	m, quota := r.store.(*Memory), windowOf(10, day)
	r.take(quota, 7)

	flood(m, r.scope, 1_000_000)
	assert.Equal(t, maxEntries, m.held())
	assert.EqualValues(t, 7, r.peek(quota, 1).Used, "eviction spares a long quota")

	r.at(time.Minute)
	m.sweep()
	assert.Equal(t, 1, m.held())
	assert.EqualValues(t, 1, m.entries.Load())
}

func TestFloodEvictsItsOwnCounters(t *testing.T) {
	r := newRig(t, func(now func() time.Time) Store { return NewMemory(MemoryConfig{Now: now, MaxEntries: 1000}) })
	m, flooder, rule := r.store.(*Memory), r.scope, windowOf(1, time.Second)
	r.scope.digest[0]++ // another shard
	flood(m, flooder, 2000)
	require.True(t, r.take(rule, 1).Allowed)
	flood(m, flooder, 2000)
	assert.False(t, r.take(rule, 1).Allowed)
}

func TestMemoryKeepsNothingForIdleCounters(t *testing.T) {
	r := newRig(t, func(now func() time.Time) Store { return NewMemory(MemoryConfig{Now: now}) })
	m := r.store.(*Memory)
	for _, rule := range everyAlgorithm(5) {
		r.peek(rule, 1)
		r.take(withLimit(rule, 0), 1)
	}
	assert.Zero(t, m.held())

	for _, rule := range everyAlgorithm(5) {
		r.reserve(rule, 1)
	}
	r.reserve(warmUpOf(10, time.Minute, 0), 1)
	r.at(day)
	m.sweep()
	assert.Zero(t, m.held())
	assert.Zero(t, m.entries.Load())
}

func TestMemoryRunsOnTheWallClockByDefault(t *testing.T) {
	r := rigOn(t, NewMemory(MemoryConfig{}))
	rule := bucketOf(1, 10*milli)
	require.True(t, r.take(rule, 1).Allowed)
	assert.Eventually(t, func() bool { return r.take(rule, 1).Allowed }, patience, poll)
	assert.NoError(t, r.store.Close())
}
