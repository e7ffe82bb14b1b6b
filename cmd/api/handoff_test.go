package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// With this variable set to a folder, the test binary is a broker that keeps its records there, and can be killed.
const (
	asBroker    = "RUN_AS_BROKER"
	ordersTopic = "headgate.decisions"
)

func runBroker(folder string) {
	listen := func(network, _ string) (net.Listener, error) {
		return new(net.ListenConfig).Listen(context.Background(), network, os.Args[1])
	}
	_, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.ListenFn(listen), kfake.SeedTopics(3, ordersTopic), kfake.DataDir(folder), kfake.SyncWrites())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready")
	select {}
}

func serveBroker(t *testing.T, folder, address string) *exec.Cmd {
	cmd := command(t, []string{asBroker + "=" + folder}, address)
	cmd.Stderr = t.Output()
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	_, err = bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	return cmd
}

// shop places orders, and sends each again until it is allowed.
type shop struct {
	caller                           atomic.Pointer[client.Client]
	closing                          atomic.Bool
	placed, allowed, refused, silent atomic.Int64
}

func (s *shop) callThrough(t *testing.T, server *process, key string) {
	caller, err := client.New(server.URL, key, client.FailClosed(), client.WithTimeout(time.Minute))
	require.NoError(t, err)
	s.caller.Store(caller)
}

func (s *shop) run(t *testing.T) {
	for !s.closing.Load() && t.Context().Err() == nil {
		order := strconv.FormatInt(s.placed.Add(1), 10)
		for !s.try(t.Context(), order) && t.Context().Err() == nil {
			time.Sleep(10 * time.Millisecond) // as a caller backs off
		}
	}
}

func (s *shop) try(ctx context.Context, order string) bool {
	switch decision, _ := s.caller.Load().Check(ctx, client.Check{IdempotencyKey: order, Attrs: map[string]string{"order": order}}); {
	case decision.Allowed:
		s.allowed.Add(1)
		return true
	case decision.Reason == "handoff_failed":
		s.refused.Add(1)
	default:
		s.silent.Add(1)
	}
	return false
}

func awaitMore(t *testing.T, what string, count *atomic.Int64, more int64) {
	goal := count.Load() + more
	apitest.Eventually(t, what, func() bool { return count.Load() >= goal })
}

// idsOfOrders reads the topic until it has seen so many orders allowed.
func idsOfOrders(t *testing.T, broker string, orders int) map[string]string {
	consumer, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(ordersTopic))
	require.NoError(t, err)
	defer consumer.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	ids := map[string]string{}
	for len(ids) < orders {
		fetches := consumer.PollFetches(ctx)
		require.NoError(t, fetches.Err(), "%d of %d orders have a record", len(ids), orders)
		for _, record := range fetches.Records() {
			order, id := gjson.GetBytes(record.Value, "attrs.order").Str, gjson.GetBytes(record.Value, "id").Str
			if earlier, found := ids[order]; found {
				require.Equal(t, earlier, id, "order %s", order)
			}
			ids[order] = id
		}
	}
	return ids
}

func TestEveryAllowedOrderHasItsRecordThroughKills(t *testing.T) {
	t.Parallel()
	const callers = 16
	folder, address := t.TempDir(), testserver.FreeAddr(t)
	broker := serveBroker(t, folder, address)
	settings := append(sharedStores(t), "HEADGATE_KAFKA_BROKERS="+address, "HEADGATE_KAFKA_DECISIONS=allowed", "HEADGATE_KAFKA_HANDOFF_TIMEOUT=1s")
	server := serve(t, settings...)
	key := server.SignUp(t).KeyOn(`{"handoff": true, "rules": [{"name": "r", "algorithm": "calendar", "limit": 100000000, "period": "year", ` + apitest.AtNoon + `}]}`)
	s, load := &shop{}, sync.WaitGroup{}
	s.callThrough(t, server, key.Token)
	for range callers {
		load.Go(func() { s.run(t) })
	}
	killNode := func() {
		require.NoError(t, server.Process.Kill())
		server = serve(t, settings...)
		s.callThrough(t, server, key.Token)
	}
	for round := range 2 {
		awaitMore(t, "orders pass", &s.allowed, 300)
		killNode()
		awaitMore(t, "orders pass on a new node", &s.allowed, 300)
		require.NoError(t, broker.Process.Kill())
		_ = broker.Wait()
		if awaitMore(t, "orders are refused", &s.refused, 3*callers); round == 1 {
			killNode()
		}
		broker = serveBroker(t, folder, address)
	}
	awaitMore(t, "orders pass again", &s.allowed, 300)
	s.closing.Store(true)
	apitest.Eventually(t, "every order is allowed", func() bool { return s.allowed.Load() == s.placed.Load() })
	load.Wait()

	orders := s.allowed.Load()
	assert.Len(t, idsOfOrders(t, address, int(orders)), int(orders))
	// A node that is killed in the middle of a refund leaves that charge.
	used := key.Via(server.API).Get("/v1/quota").At("rules.0.used").Int()
	assert.GreaterOrEqual(t, used, orders)
	assert.LessOrEqual(t, used, orders+3*callers)
	t.Logf("%d orders, %d charged, %d refusals, %d calls without an answer", orders, used, s.refused.Load(), s.silent.Load())
}
