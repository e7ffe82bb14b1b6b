package memstore

import (
	"context"
	"encoding/binary"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
)

func floodQuotas(m *Store, owner limiter.Owner, from, to uint64) {
	check := &limiter.Check{Owner: owner, Claims: []limiter.Claim{{Rule: lt.DailyQuota, Cost: 1}}}
	for subject := from; subject < to; subject++ {
		binary.LittleEndian.PutUint64(check.Claims[0].Counter[8:], subject+1)
		check.Claims[0].Counter[0] = byte(subject) // picks the shard
		m.Decide(context.Background(), check)
	}
}

func TestCapShedsQuotasLastAndSaysSo(t *testing.T) {
	var log strings.Builder
	m := New(Config{Now: (&lt.Clock{}).Now, MaxEntries: 1000, Logger: slog.New(slog.NewTextHandler(&log, nil))})
	billed, other := limiter.NewOwner("tenant", "billed"), limiter.NewOwner("tenant", "other")
	floodQuotas(m, billed, 0, 900)
	flood(m, billed, 5000)
	yearly := &limiter.Check{Owner: billed, Claims: []limiter.Claim{{Counter: billed.ID(), Rule: lt.WindowOf(1, 300*lt.Day), Cost: 1}}}
	m.Decide(context.Background(), yearly)
	flood(m, other, 5000)
	floodQuotas(m, billed, 900, 990)
	assert.EqualValues(t, 990, m.durable.Load(), "the others went, whatever their owner or their end")
	assert.Equal(t, 990+1000/4, m.held(), "but for a quarter of the cap")

	floodQuotas(m, billed, 990, 3000)
	assert.EqualValues(t, 1000, m.durable.Load())
	assert.EqualValues(t, 13001-m.held(), m.Stats().Evicted)

	assert.Empty(t, log.String(), "checks log nothing")
	m.sweep()
	m.sweep()
	assert.Equal(t, 1, strings.Count(log.String(), "\n"))
	assert.Contains(t, log.String(), "calendar_counters=2000 cap=1000")
}

func TestExpiredQuotasAreSwept(t *testing.T) {
	clock := &lt.Clock{}
	m := New(Config{Now: clock.Now})
	floodQuotas(m, limiter.Owner{}, 0, 10)
	clock.At(lt.Day + time.Second)
	m.sweep()
	assert.Zero(t, m.held())
	assert.Zero(t, m.durable.Load())
}

func TestFloodEvictsOnlyItsOwnTenant(t *testing.T) {
	m := New(Config{Now: (&lt.Clock{}).Now, MaxEntries: 1000})
	quiet, flooding := limiter.NewOwner("quiet", "a"), limiter.NewOwner("flooding", "a")
	spend := func(subject string) limiter.Verdict {
		check := &limiter.Check{Owner: quiet, Claims: []limiter.Claim{{Counter: quiet.ID(subject), Rule: lt.DailyQuota, Cost: 1}}}
		m.Decide(context.Background(), check)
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

func TestTenantUnderItsShareLosesNothingToAFlood(t *testing.T) {
	const maxEntries, quiets = 4 * minShardEntries, 3000
	m := New(Config{Now: (&lt.Clock{}).Now, MaxEntries: maxEntries})
	quiet, flooding := limiter.NewOwner("quiet", "a"), limiter.NewOwner("flooding", "a")
	floodQuotas(m, quiet, 0, quiets)
	flood(m, quiet, quiets)
	floodQuotas(m, flooding, quiets, 100_000)
	held := 0
	for i := range m.shards {
		held += m.shards[i].held[int32(xxhash.Sum64String("quiet"))].all
	}
	assert.Equal(t, 2*quiets, held)
	assert.InDelta(t, maxEntries+quiets, m.held(), 100)
}

func TestQuotasThatFillTheStoreLeaveRateLimitsWorking(t *testing.T) {
	r := lt.NewRig(t, func(now func() time.Time) limiter.Store { return New(Config{Now: now, MaxEntries: 1000}) })
	floodQuotas(r.Store.(*Store), r.Owner, 0, 2000)
	for _, allowed := range []bool{true, false} {
		for user := range 200 {
			claim := limiter.Claim{Counter: r.Owner.ID(strconv.Itoa(user)), Rule: lt.WindowOf(1, time.Hour), Cost: 1}
			require.Equal(t, allowed, r.Decide(r.Check(claim)).Allowed)
		}
	}
}
