package usage

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/quota"
)

const activeKeys = 10_000

func manyOutcomes() []*quota.Outcome {
	outcomes := make([]*quota.Outcome, activeKeys)
	for key := range outcomes {
		outcomes[key] = outcome("a", key, time.Unix(0, 0))
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(activeKeys, func(i, j int) { outcomes[i], outcomes[j] = outcomes[j], outcomes[i] })
	return outcomes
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
	outcomes := manyOutcomes()
	for _, o := range outcomes {
		m.Decided(o)
	}
	b.ReportAllocs()
	var cpu cpuMeter
	cpu.run(func() {
		for i := 0; b.Loop(); i++ {
			m.Decided(outcomes[i%activeKeys])
		}
	})
	b.ReportMetric(float64(cpu.spent)/float64(b.N), "cpu-ns/op")
}

// BenchmarkMinute is a minute of 20,000 checks a second over 10,000 keys with three rules, on SQLite.
func BenchmarkMinute(b *testing.B) {
	const flushes, checksPerFlush = minute / fineWidth, 20_000 * fineWidth
	f, outcomes := onSQLite(b), manyOutcomes()
	var listening, flushing, upkeep, reading cpuMeter
	for b.Loop() {
		for range flushes {
			listening.run(func() {
				for i := range checksPerFlush {
					outcomes[i%activeKeys].At = f.at
					f.Decided(outcomes[i%activeKeys])
				}
			})
			flushing.run(f.mustFlush)
			if f.at = f.at.Add(flushInterval); f.at.Second()%10 == 0 {
				upkeep.run(f.mustUpkeep)
			}
			reading.run(func() {
				_, err := f.Window(b.Context(), "a", Filter{}, 5*time.Minute, f.at)
				require.NoError(b, err)
			})
		}
	}
	milliseconds := func(spent time.Duration, times int) float64 { return spent.Seconds() * 1000 / float64(times*b.N) }
	b.ReportMetric(milliseconds(flushing.spent, flushes), "cpu-ms/flush")
	b.ReportMetric(milliseconds(upkeep.spent, 1), "cpu-ms/upkeep-minute")
	b.ReportMetric(milliseconds(reading.spent, flushes), "cpu-ms/window")
	b.ReportMetric(100*(listening.spent+flushing.spent+upkeep.spent+reading.spent).Minutes()/float64(b.N), "%-of-a-core")
	var size float64
	require.NoError(b, f.db.Read(b.Context(), func(db *gorm.DB) error {
		return db.Raw("SELECT SUM(LENGTH(data)) * 1.0 / COUNT(DISTINCT starts_at) FROM usage_blocks WHERE width = ?", fineWidth).Scan(&size).Error
	}))
	b.ReportMetric(size/activeKeys, "B/key")
}
