package usage

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

const activeKeys = 10_000

// traffic returns checks by each key in turn. They share one outcome, which is therefore in the
// processor's cache, as one is that a node has just decided.
func traffic() func(at time.Time) *quota.Outcome {
	holders := make([]*catalog.Holder, activeKeys)
	for i, key := range rand.New(rand.NewPCG(1, 1)).Perm(activeKeys) {
		holders[key] = outcome("a", i, time.Time{}).Holder
	}
	o, turn := outcome("a", 0, time.Time{}), 0
	return func(at time.Time) *quota.Outcome {
		turn++
		o.Holder, o.At = holders[turn%activeKeys], at
		return o
	}
}

// cpuMeter adds up processor time, which a busy machine distorts less than it does the time that passes.
type cpuMeter struct{ spent time.Duration }

func (m *cpuMeter) run(work func()) {
	read := func() time.Duration {
		var used syscall.Rusage
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // fails only for another argument
		return time.Duration(used.Utime.Nano() + used.Stime.Nano())
	}
	before := read()
	work()
	m.spent += read() - before
}

func BenchmarkListener(b *testing.B) {
	var m meters
	next, at := traffic(), time.Unix(0, 0)
	for range activeKeys {
		m.Decided(next(at))
	}
	b.ReportAllocs()
	var cpu cpuMeter
	cpu.run(func() {
		for b.Loop() {
			m.Decided(next(at))
		}
	})
	b.ReportMetric(float64(cpu.spent)/float64(b.N), "cpu-ns/op")
}

// BenchmarkMinute is a minute of 20,000 checks a second over 10,000 keys with three rules, on SQLite.
func BenchmarkMinute(b *testing.B) {
	const flushes, checksPerFlush = minute / fineWidth, 20_000 * fineWidth
	f, next := onSQLite(b), traffic()
	var listening, flushing, rollUpAndExpire, reading cpuMeter
	for b.Loop() {
		for range flushes {
			listening.run(func() {
				for range checksPerFlush {
					f.Decided(next(f.at))
				}
			})
			flushing.run(f.mustFlush)
			if f.at = f.at.Add(flushInterval); f.at.Second()%10 == 0 {
				rollUpAndExpire.run(f.mustRollUp)
			}
			reading.run(func() {
				_, err := f.Windows(b.Context(), WindowSpan{Length: 5 * time.Minute}, []WindowQuery{{TenantID: "a"}}, f.at)
				require.NoError(b, err)
			})
		}
	}
	milliseconds := func(spent time.Duration, times int) float64 { return spent.Seconds() * 1000 / float64(times*b.N) }
	b.ReportMetric(milliseconds(flushing.spent, flushes), "cpu-ms/flush")
	b.ReportMetric(milliseconds(rollUpAndExpire.spent, 1), "cpu-ms/upkeep-minute")
	b.ReportMetric(milliseconds(reading.spent, flushes), "cpu-ms/window")
	b.ReportMetric(100*(listening.spent+flushing.spent+rollUpAndExpire.spent+reading.spent).Minutes()/float64(b.N), "%-of-a-core")
	var size float64
	require.NoError(b, f.db.Read(b.Context(), func(db *gorm.DB) error {
		return db.Raw("SELECT SUM(LENGTH(data)) * 1.0 / COUNT(DISTINCT starts_at) FROM usage_blocks WHERE width = ?", fineWidth).Scan(&size).Error
	}))
	b.ReportMetric(size/activeKeys, "B/key")
}
