package billing_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/testserver"
)

const ownersAtMidnight = 100_000

// BenchmarkClosing makes 100,000 cycles final at once, and times another tenant's checks before and meanwhile.
// It moves the clock, so it runs a node in this process, on PostgreSQL and Redis.
func BenchmarkClosing(b *testing.B) {
	s := openShop(b, `"limit": 1000000000`, ownRedis(testserver.StartRedis(b)))
	s.API.Config.Speedup = 0
	s.API.Restart(b)
	db, tenant := s.API.Database(b), s.API.SignUp(b).Get("/v1/me").Text("tenant.id")
	ends := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	state := fmt.Sprintf(`{"plan": "p", "calendar": {"cycle": "month"}, "cycles": [{"Ends": %d, "Live": 5, "Starts": %d, "Plan": "p"}]}`, ends.UnixMicro(), s.clock.Now().UnixMicro())
	require.NoError(b, db.WriteWithin(b.Context(), time.Minute, func(tx *gorm.DB) error {
		return tx.Exec(`INSERT INTO books SELECT ?, decode(md5(n::text), 'hex'), 'owner-' || n, 'spend', ?, 0, ?, 2 FROM generate_series(1, ?) AS n`,
			tenant, state, ends.Add(time.Hour).UnixMicro(), ownersAtMidnight).Error
	}))
	quietUntil := time.Now().Add(5 * time.Second)
	quiet := s.p99Until(func() bool { return time.Now().After(quietUntil) })

	s.clock.Set(ends.Add(time.Hour))
	started, polled := time.Now(), time.Now()
	busy := s.p99Until(func() bool {
		if time.Since(polled) < time.Second {
			return false
		}
		polled = time.Now()
		var due []int
		require.NoError(b, db.Read(b.Context(), func(db *gorm.DB) error {
			return db.Table("books").Where("due_at > 0 AND due_at <= ?", s.clock.Now().UnixMicro()).Order("due_at DESC, tenant_id DESC, counter DESC").Limit(1).Pluck("due_at", &due).Error
		}))
		return len(due) == 0
	})
	b.ReportMetric(time.Since(started).Seconds(), "s-to-close")
	b.ReportMetric(quiet, "p99-ms-before")
	b.ReportMetric(busy, "p99-ms-meanwhile")
	b.ReportMetric(0, "ns/op")
}

func (s *shop) p99Until(done func() bool) (milliseconds float64) {
	var times []time.Duration
	pace := time.NewTicker(4 * time.Millisecond)
	defer pace.Stop()
	for ; !done(); <-pace.C {
		began := time.Now()
		s.charge(1).Has(`{"allowed": true, "degraded": null}`)
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	return times[len(times)*99/100].Seconds() * 1000
}
