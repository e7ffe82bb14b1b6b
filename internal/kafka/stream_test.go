package kafka_test

import (
	"cmp"
	"context"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const (
	topic     = "headgate.decisions"
	oneAnHour = `{"rules": [{"name": "r", "limit": 1, "period": "1h"}]}`
)

func TestMain(m *testing.M) { testserver.Main(m) }

func startBroker(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	broker, err := kfake.NewCluster(append(options, kfake.NumBrokers(1), kfake.SeedTopics(3, topic))...)
	require.NoError(t, err)
	t.Cleanup(broker.Close)
	return broker
}

func streamingTo(broker *kfake.Cluster, decisions string) apitest.Option {
	return apitest.Setting(func(s *node.Settings) {
		s.KafkaBrokers, s.KafkaDecisions, s.MetricsListen = broker.ListenAddrs(), decisions, "127.0.0.1:0"
	})
}

func consume(t *testing.T, broker *kfake.Cluster, count int) (records []*kgo.Record) {
	consumer, err := kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.ConsumeTopics(topic))
	require.NoError(t, err)
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for len(records) < count {
		fetches := consumer.PollFetches(ctx)
		require.NoError(t, fetches.Err())
		records = append(records, fetches.Records()...)
	}
	return records
}

func TestDecisionsReachTheTopicByOwner(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, _ *apitest.Clock) {
		broker := startBroker(t)
		streamingTo(broker, "all")(t, &api.Config)
		api.Restart(t)
		team := api.SignUp(t)
		team.PutPlan("p", oneAnHour)
		key := team.NewKey(`{"name": "k", "plan": "p", "owner": "acme"}`)
		key.Check(`{"dry_run": true}`).Is(200)
		key.Check(`{"user": 42, "ip": "[::ffff:203.0.113.7]:80", "method": "post", "endpoint": "/Orders/Ab?x=1", "attrs": {"order": 7}, "units": {"tokens": 3}}`).Is(200)
		key.Check(`{}`).Is(429)

		records := consume(t, broker, 2)
		assert.Equal(t, "acme", string(records[0].Key))
		assert.JSONEq(t, fmt.Sprintf(`{"id": %q, "time": "2026-12-01T00:00:00Z", "tenant": %q, "key": %q, "owner": "acme", "plan": "p",
			"allowed": true, "rule": "r", "user": "42", "ip": "203.0.113.7", "method": "POST", "endpoint": "/Orders/Ab",
			"attrs": {"order": "7"}, "cost": 1, "units": {"tokens": 3}}`,
			gjson.GetBytes(records[0].Value, "id"), team.Get("/v1/me").Text("tenant.id"), key.ID), string(records[0].Value))
		assert.Equal(t, "rate_limited", gjson.GetBytes(records[1].Value, "reason").Str)
	})
}

func TestFilterAndCleanStop(t *testing.T) {
	t.Parallel()
	for decisions, want := range map[string]int{"allowed": 1, "rejected": 4} {
		broker := startBroker(t)
		api := apitest.Start(t, streamingTo(broker, decisions))
		api.SignUp(t).KeyOn(oneAnHour).Post("/v1/check/batch", `{"checks": [{}, {}, {}, {}, {}]}`).Is(200)
		require.NoError(t, api.Node.Close())
		records := consume(t, broker, want)
		assert.Len(t, records, want)
		for _, record := range records {
			assert.Equal(t, decisions == "allowed", gjson.GetBytes(record.Value, "allowed").Bool())
		}
	}
}

func TestCompressionIsASetting(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]kgo.CompressionCodecType{
		"": kgo.CodecSnappy, "none": kgo.CodecNone, "gzip": kgo.CodecGzip, "lz4": kgo.CodecLz4, "ZSTD": kgo.CodecZstd,
	} {
		broker := startBroker(t)
		api := apitest.Start(t, streamingTo(broker, "all"), apitest.Setting(func(s *node.Settings) { s.KafkaCompression = cmp.Or(name, s.KafkaCompression) }))
		// The client sends a batch as it is unless compressing makes it smaller.
		api.SignUp(t).KeyOn(oneAnHour).Check(`{"endpoint": "` + strings.Repeat("x", 2000) + `"}`).Is(200)
		assert.EqualValues(t, want, consume(t, broker, 1)[0].Attrs.CompressionType(), name)
	}
}

func TestUnknownCompressionStopsTheNode(t *testing.T) {
	t.Parallel()
	config := apitest.Configure(t, streamingTo(startBroker(t), "all"))
	config.KafkaCompression, config.Logger = "brotli", slog.New(slog.DiscardHandler)
	_, err := node.Start(t.Context(), config)
	assert.ErrorContains(t, err, "HEADGATE_KAFKA_COMPRESSION: must be gzip or lz4 or none or snappy or zstd")
}

func TestTLSAndSASL(t *testing.T) {
	t.Parallel()
	certified := httptest.NewTLSServer(nil)
	certified.Close()
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certified.Certificate().Raw}), 0o600))
	for _, mechanism := range []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"} {
		broker := startBroker(t, kfake.TLS(certified.TLS), kfake.EnableSASL(), kfake.Superuser(mechanism, "headgate", "hunter2"))
		produced := make(chan struct{})
		broker.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
			broker.DropControl()
			close(produced)
			return nil, nil, false
		})
		api := apitest.Start(t, streamingTo(broker, "all"), apitest.Setting(func(s *node.Settings) {
			s.KafkaCAFile, s.KafkaSASL, s.KafkaUsername, s.KafkaPassword = authority, mechanism, "headgate", "hunter2"
		}))
		api.SignUp(t).KeyOn(oneAnHour).Check(`{}`).Is(200)
		select {
		case <-produced:
		case <-time.After(time.Minute):
			require.Fail(t, "nothing was produced", mechanism)
		}
	}
}

func TestStalledBrokerCostsOnlyRecords(t *testing.T) {
	t.Parallel()
	broker, release := startBroker(t), make(chan struct{})
	broker.ControlKey(kmsg.Produce.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		<-release
		return nil, nil, false
	})
	api := apitest.Start(t, streamingTo(broker, "all"))
	defer close(release)
	key := api.SignUp(t).KeyOn(`{"rules": []}`)
	large := `{"endpoint": "` + strings.Repeat("x", 8000) + `"}`
	batch := `{"checks": [` + strings.Repeat(large+",", 124) + large + `]}`
	for range 40 {
		key.Post("/v1/check/batch", batch).Is(200)
	}
	const series = `headgate_dropped_events_total{listener="kafka"}`
	// 32 MiB hold about 4,050 of these 5,000.
	apitest.Eventually(t, "the overflow is counted", func() bool { return api.Metrics(t)[series] > 900 })
	assert.Less(t, api.Metrics(t)[series], 1000.0)
}

func TestWhatAClientDecidedIsOneRecordWithACount(t *testing.T) {
	t.Parallel()
	broker := startBroker(t)
	team := apitest.Start(t, streamingTo(broker, "all")).SignUp(t)
	const rules = `"rules": [{"name": "r", "limit": 1000, "period": "1h", "sync": "leased"}]`
	const take = `{"take": [{"check": {"user": "ann"}, "checks": 50}]}`
	key := team.KeyOn(`{` + rules + `}`)
	key.Post("/v1/leases", fmt.Sprintf(`{"return": [{"ticket": %q, "used": 7}]}`, key.Post("/v1/leases", take).Text("leases.0.ticket"))).Is(200)
	key.Post("/v1/rejections", `{"rejections": [{"check": {"user": "ann"}, "rule": "r", "reason": "rate_limited", "count": 9}]}`).Is(204)
	records := consume(t, broker, 2)
	for i, want := range []string{`[true,"ann",7]`, `[false,"ann",9]`} {
		assert.Equal(t, want, gjson.GetBytes(records[i].Value, "[allowed,user,count]").Raw)
	}

	team.PutPlan("p", `{"handoff": true, `+rules+`}`)
	key.Check(`{}`).Is(200).Has(`{"leasable": null}`)
	key.Post("/v1/leases", take).Has(`{"leases": [{"checks": 0}]}`)
}
