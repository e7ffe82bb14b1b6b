package kafka_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

// BenchmarkHandoff times one caller's calls over HTTP, with counters in Redis. BENCH_KAFKA_BROKERS names real brokers
// that have the topic, in place of one in the process.
func BenchmarkHandoff(b *testing.B) {
	brokers := strings.Split(os.Getenv("BENCH_KAFKA_BROKERS"), ",")
	if brokers[0] == "" {
		brokers = startBroker(b).ListenAddrs()
	}
	api := apitest.Start(b, apitest.Shared, apitest.Setting(func(s *node.Settings) { s.KafkaBrokers = brokers }))
	for _, size := range []int{1, 100} {
		for _, handoff := range []bool{false, true} {
			key := api.SignUp(b).KeyOn(fmt.Sprintf(`{"handoff": %t, "rules": [{"name": "r", "limit": 1000000000, "period": "1h"}]}`, handoff))
			caller, err := client.New(api.URL, key.Token, client.FailClosed(), client.WithTimeout(time.Minute))
			require.NoError(b, err)
			b.Run(fmt.Sprintf("checks=%d/handoff=%t", size, handoff), func(b *testing.B) { timeCalls(b, caller, make([]client.Check, size)) })
		}
	}
}

func timeCalls(b *testing.B, caller *client.Client, checks []client.Check) {
	var times []time.Duration
	for b.Loop() {
		started := time.Now()
		results, err := caller.Batch(b.Context(), checks)
		times = append(times, time.Since(started))
		require.NoError(b, err)
		require.False(b, slices.ContainsFunc(results, func(r client.Result) bool { return !r.Allowed }), "%+v", results[0])
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric(times[len(times)*99/100].Seconds()*1000, "p99-ms")
}
