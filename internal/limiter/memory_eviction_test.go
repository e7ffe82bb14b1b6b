package limiter

import (
	"encoding/binary"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func floodQuotas(m *Memory, scope Scope, from, to uint64) {
	check := &Check{Scope: scope, Claims: []Claim{{Rule: dailyQuota, Cost: 1}}}
	for subject := from; subject < to; subject++ {
		binary.LittleEndian.PutUint64(check.Claims[0].Counter[8:], subject+1)
		m.decide(check)
	}
}

func TestCapShedsQuotasLastAndSaysSo(t *testing.T) {
	var log strings.Builder
	m := NewMemory(MemoryConfig{Now: (&testClock{}).Now, MaxEntries: 1000, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	billed, other := Scope{digest: ID{1}}, Scope{digest: ID{2}}
	floodQuotas(m, billed, 0, 900)
	flood(m, billed, 5000)
	yearly := &Check{Scope: billed, Claims: []Claim{{Counter: billed.ID(), Rule: windowOf(1, 300*day), Cost: 1}}}
	m.decide(yearly)
	flood(m, other, 5000)
	floodQuotas(m, billed, 900, 990)
	assert.EqualValues(t, 990, m.quotas.Load(), "the others went, whatever their shard or their end")
	assert.Equal(t, 1000, m.held())

	floodQuotas(m, billed, 990, 3000)
	assert.EqualValues(t, 1000, m.quotas.Load())
	assert.Len(t, m.shards[2].entries, m.share(), "a flood leaves the others their share")
	assert.EqualValues(t, 13001-m.held(), m.Stats().Evicted)

	assert.Empty(t, log.String(), "checks log nothing")
	m.sweep()
	m.sweep()
	assert.Equal(t, 1, strings.Count(log.String(), "\n"))
	assert.Contains(t, log.String(), "calendar_counters=2000 cap=1000")
}

func TestExpiredQuotasAreSwept(t *testing.T) {
	clock := &testClock{}
	m := NewMemory(MemoryConfig{Now: clock.Now})
	floodQuotas(m, Scope{}, 0, 10)
	clock.at(day + time.Second)
	m.sweep()
	assert.Zero(t, m.held())
	assert.Zero(t, m.quotas.Load())
}

func TestFloodInTheSameShardEvictsOnlyItsOwnTenant(t *testing.T) {
	m := NewMemory(MemoryConfig{Now: (&testClock{}).Now, MaxEntries: 1000})
	quiet, flooding := Scope{queue: "quiet"}, Scope{queue: "flooding"}
	spend := func(subject string) Verdict {
		check := &Check{Scope: quiet, Claims: []Claim{{Counter: quiet.ID(subject), Rule: dailyQuota, Cost: 1}}}
		m.decide(check)
		return check.Result.Verdicts[0]
	}
	for _, subject := range []string{"a", "b", "c"} {
		spend(subject)
	}
	floodQuotas(m, flooding, 0, 20_000)
	for _, subject := range []string{"a", "b", "c"} {
		assert.EqualValues(t, 2, spend(subject).Used)
	}
}
