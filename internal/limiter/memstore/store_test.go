package memstore

import (
	"context"
	"encoding/binary"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
)

func (m *Store) held() (entries int) {
	for i := range m.shards {
		entries += len(m.shards[i].ordinary) + len(m.shards[i].durable)
	}
	return entries
}

// flood charges one counter for each of many subjects. Its IDs are serial numbers, as digests would
// take most of the test's time.
func flood(m *Store, owner limiter.Owner, subjects uint64) {
	check := &limiter.Check{Owner: owner, Claims: []limiter.Claim{{Counter: owner.Digest(), Rule: lt.WindowOf(1, time.Minute), Cost: 1}}}
	for subject := range subjects {
		binary.LittleEndian.PutUint64(check.Claims[0].Counter[:], subject)
		m.Decide(context.Background(), check)
	}
}

func TestAMillionSubjectsStayUnderTheCapAndExpire(t *testing.T) {
	t.Parallel()
	const maxEntries = 1000
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return New(Config{Now: now, MaxEntries: maxEntries}) })
	m, quota := r.Store.(*Store), lt.WindowOf(10, lt.Day)
	r.Take(quota, 7)

	flood(m, r.Owner, 1_000_000)
	assert.Equal(t, maxEntries, m.held())
	assert.EqualValues(t, 7, r.Peek(quota, 1).Used, "eviction spares a long quota")

	r.At(time.Minute)
	m.sweep()
	assert.Equal(t, 1, m.held())
	assert.EqualValues(t, 1, m.entries.Load())
}

func TestFloodEvictsItsOwnCounters(t *testing.T) {
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return New(Config{Now: now, MaxEntries: 1000}) })
	m, flooder, rule := r.Store.(*Store), r.Owner, lt.WindowOf(1, time.Second)
	for r.Owner.Digest()[0] == flooder.Digest()[0] {
		r.Owner = lt.FreshOwner()
	}
	flood(m, flooder, 2000)
	require.True(t, r.Take(rule, 1).Allowed)
	flood(m, flooder, 2000)
	assert.False(t, r.Take(rule, 1).Allowed)
}

func TestMemoryKeepsNothingForIdleCounters(t *testing.T) {
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return New(Config{Now: now}) })
	m := r.Store.(*Store)
	for _, rule := range lt.EveryAlgorithm(5) {
		r.Peek(rule, 1)
		r.Take(lt.WithLimit(rule, 0), 1)
	}
	assert.Zero(t, m.held())

	for _, rule := range lt.EveryAlgorithm(5) {
		r.Reserve(rule, 1)
	}
	r.Reserve(lt.WarmUpOf(10, time.Minute, 0), 1)
	r.At(lt.Day)
	m.sweep()
	assert.Zero(t, m.held())
	assert.Zero(t, m.entries.Load())
}

func TestMemoryRunsOnTheWallClockByDefault(t *testing.T) {
	r := lt.RigOn(t, New(Config{}))
	rule := lt.BucketOf(1, 10*time.Millisecond)
	require.True(t, r.Take(rule, 1).Allowed)
	assert.Eventually(t, func() bool { return r.Take(rule, 1).Allowed }, lt.Patience, lt.Poll)
	assert.NoError(t, r.Store.Close())
}

// Each check locks several shards, in an order that differs from that of its claims.
func TestChecksAcrossShardsAreAtomic(t *testing.T) {
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return New(Config{Now: now}) })
	claims := make([]limiter.Claim, 8)
	for i := range claims {
		claims[i] = limiter.Claim{Counter: limiter.ID{byte(i)}, Rule: lt.WindowOf(int64(1000+i), lt.Day), Cost: 1}
	}
	var callers sync.WaitGroup
	for first := range claims {
		callers.Go(func() {
			for range 200 {
				r.Store.Decide(t.Context(), r.Check(slices.Concat(claims[first:], claims[:first])...))
			}
		})
	}
	callers.Wait()
	for _, verdict := range r.Decide(r.Check(claims...)).Verdicts {
		assert.EqualValues(t, 1000, verdict.Used)
	}
}
