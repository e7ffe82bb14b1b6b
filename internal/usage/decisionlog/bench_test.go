package decisionlog_test

import (
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/quota"
)

// traffics make a function that reports one decision.
var traffics = []struct {
	name  string
	start func(r *rig) func()
}{
	{"allowed", func(r *rig) func() { return inTurn(r, 1, 1000, true) }},
	{"hot-rejections", func(r *rig) func() { return inTurn(r, 1, 40, false) }},
	{"distinct-rejections", func(r *rig) func() { return r.strangers("a") }},
	{"1000-tenants-rejected", func(r *rig) func() { return inTurn(r, 1000, 5, false) }},
}

func inTurn(r *rig, tenants, users int, allowed bool) func() {
	var outcomes []*quota.Outcome
	for tenant := range tenants {
		r.addTenant(strconv.Itoa(tenant))
		for user := range users {
			outcomes = append(outcomes, r.outcome(strconv.Itoa(tenant), strconv.Itoa(user), allowed))
		}
	}
	next := 0
	return func() {
		next++
		r.Decided(outcomes[next%len(outcomes)])
	}
}

func BenchmarkListener(b *testing.B) {
	for _, traffic := range traffics {
		b.Run(traffic.name, func(b *testing.B) {
			decide := traffic.start(onSQLite(b))
			b.ReportAllocs()
			for b.Loop() {
				decide()
			}
		})
	}
}

// BenchmarkSecond spends a real second on 20,000 decisions and their flush to SQLite, after the burst
// is used up, and reports the process's CPU time.
func BenchmarkSecond(b *testing.B) {
	for _, traffic := range traffics {
		b.Run(traffic.name, func(b *testing.B) {
			r := onSQLite(b)
			decide := traffic.start(r)
			second := func() {
				for range 20_000 {
					decide()
				}
				r.flush()
			}
			second()
			ticks, before := time.Tick(time.Second), cpuTime(b)
			for b.Loop() {
				<-ticks
				second()
			}
			b.ReportMetric(100*(cpuTime(b)-before).Seconds()/float64(b.N), "%core")
		})
	}
}

func cpuTime(b *testing.B) time.Duration {
	var used syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &used))
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
