package kafka_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

const (
	tenAnHour = `{"handoff": true, "rules": [{"name": "r", "limit": 10, "period": "1h"}]}`
	order     = `{"user": "u", "idempotency_key": "order-1"}`
	failed    = `{"allowed": false, "reason": "handoff_failed", "ticket": null, "replayed": null, "rules": []}`
)

// queue is a broker that a test can make refuse records, or sit on them.
type queue struct {
	*kfake.Cluster
	refusing atomic.Bool
	// stall holds up the next request.
	stall atomic.Pointer[stall]
}

type stall struct {
	reached, over chan struct{}
	// accepted says how the request ends.
	accepted bool
}

func startQueue(t *testing.T) *queue {
	q := &queue{Cluster: startBroker(t)}
	q.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		q.KeepControl()
		produce := request.(*kmsg.ProduceRequest)
		assert.EqualValues(t, -1, produce.Acks, "all in-sync replicas")
		accepted := !q.refusing.Load()
		if s := q.stall.Swap(nil); s != nil {
			close(s.reached)
			q.SleepControl(func() { <-s.over })
			accepted = s.accepted
		}
		if accepted {
			return nil, nil, false
		}
		return refusal(produce), nil, true
	})
	return q
}

// refusal is one that the client does not try again, so a test need not wait for the timeout.
func refusal(request *kmsg.ProduceRequest) kmsg.Response {
	response := request.ResponseKind().(*kmsg.ProduceResponse)
	for _, asked := range request.Topics {
		topic := kmsg.ProduceResponseTopic{Topic: asked.Topic, TopicID: asked.TopicID}
		for _, partition := range asked.Partitions {
			topic.Partitions = append(topic.Partitions, kmsg.ProduceResponseTopicPartition{Partition: partition.Partition, ErrorCode: kerr.InvalidRecord.Code})
		}
		response.Topics = append(response.Topics, topic)
	}
	return response
}

// during returns the answer to a call whose record is held up while meanwhile runs, and then accepted or refused.
func (q *queue) during(accepted bool, call func() *apitest.Response, meanwhile func()) *apitest.Response {
	s, answer := &stall{make(chan struct{}), make(chan struct{}), accepted}, make(chan *apitest.Response, 1)
	release := sync.OnceFunc(func() { close(s.over) })
	defer release()
	q.stall.Store(s)
	go func() { defer close(answer); answer <- call() }()
	<-s.reached
	meanwhile()
	release()
	return <-answer
}

// use sends only allowed checks to the topic.
func (q *queue) use(t testing.TB, config *node.Config) {
	streamingTo(q.Cluster, "allowed")(t, config)
}

// records reads all that the topic has.
func (q *queue) records(t *testing.T) (values []gjson.Result) {
	count := 0
	for _, partition := range q.PartitionInfos(topic) {
		count += int(partition.HighWatermark)
	}
	for _, record := range consume(t, q.Cluster, count) {
		values = append(values, gjson.ParseBytes(record.Value))
	}
	return values
}

func inCluster(t testing.TB, config *node.Config) {
	config.DatabaseURL = testserver.PostgresURL(t)
	config.RedisMode, config.RedisURL = "cluster", testserver.StartCluster(t, testserver.Security{}, 2).URL()
}

// onEachStore runs nodes whose clocks stand still.
func onEachStore(t *testing.T, test func(t *testing.T, api *apitest.API, q *queue, clock *apitest.Clock)) {
	t.Parallel()
	for name, store := range map[string]apitest.Option{"embedded": apitest.Embedded, "shared": apitest.Shared, "cluster": inCluster} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			q, clock := startQueue(t), apitest.NewClock()
			test(t, apitest.Start(t, store, q.use, clock.Drive), q, clock)
		})
	}
}

func within(timeout time.Duration) apitest.Option {
	return apitest.Setting(func(s *node.Settings) { s.KafkaHandoffTimeout = timeout })
}

func awaitUsed(t *testing.T, key *apitest.Caller, used string) {
	apitest.Eventually(t, "the usage is "+used, func() bool { return key.Get("/v1/quota?user=u").At("rules.#.used").Raw == used })
}

func awaitCounted(t *testing.T, team *apitest.Team, checks int64) *apitest.Response {
	var usage *apitest.Response
	apitest.Eventually(t, "the checks are counted", func() bool {
		usage = team.Get("/v1/usage").Is(200)
		return usage.At("checks").Int() >= checks
	})
	return usage
}
