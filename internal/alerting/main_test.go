package alerting_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	publicURL  = "https://limits.example.com"
	strictPlan = `{"rules": [{"name": "no-greed", "match": {"user": ["greedy"]}, "by": ["user"], "limit": 0, "period": "1h"}]}`
	firing     = "alert.firing"
	resolved   = "alert.resolved"
	// pastTheWindow empties a window of 10 s.
	pastTheWindow = 13 * time.Second
)

// scene is a tenant with a key and a webhook channel, on nodes whose clock the test moves.
type scene struct {
	*apitest.Team
	t        *testing.T
	clock    *apitest.Clock
	key      *apitest.Key
	receiver *receiver
}

// fastLoops spares the tests most of their wait for the next flush, evaluation and delivery.
// Any faster, and on a busy machine the loops alone use up the processor.
func fastLoops(_ testing.TB, config *node.Config) { config.Speedup = 4 }

func newScene(t *testing.T, options ...apitest.Option) *scene {
	t.Parallel()
	s := &scene{t: t, clock: apitest.NewClock()}
	s.Team = apitest.Start(t, append(options, s.clock.Drive, fastLoops, apitest.Setting(func(settings *node.Settings) {
		settings.WebhookAllow, settings.PublicURL = []string{"127.0.0.1"}, publicURL+"/"
	}))...).SignUp(t)
	// Otherwise the default alert would send a notice beside each of the test's own.
	s.Patch("/v1/alerts/"+s.Get("/v1/alerts").Text("items.0.id"), `{"channels": []}`).Is(200)
	s.key, s.receiver = s.KeyOn(strictPlan), newReceiver(t, s.Team)
	return s
}

func onBoth(t *testing.T, test func(t *testing.T, s *scene)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { test(t, newScene(t)) })
	t.Run("shared", func(t *testing.T) { test(t, newScene(t, apitest.Shared)) })
}

// alert makes an alert over 10 s, and returns its id.
func (s *scene) alert(fields string) string {
	return s.Post("/v1/alerts", `{"window": "10s", `+fields+`}`).Is(201).Text("id")
}

// traffic sends 100 checks through each node. The rejections come last, so that no part of the
// traffic has a higher rate than the whole.
func (s *scene) traffic(percentRejected int, nodes ...*apitest.API) {
	checks := slices.Concat(slices.Repeat([]string{`{"user": "modest"}`}, 100-percentRejected), slices.Repeat([]string{`{"user": "greedy"}`}, percentRejected))
	for _, api := range nodes {
		answer := s.key.Via(api).Post("/v1/check/batch", `{"checks": [`+strings.Join(checks, ",")+`]}`).Is(200)
		require.Len(s.t, answer.At(`decisions.#(allowed==false)#`).Array(), percentRejected)
	}
}

func (s *scene) await(path, field, want string) *apitest.Response {
	s.t.Helper()
	var answer *apitest.Response
	apitest.Eventually(s.t, field+" of "+path+" is "+want, func() bool {
		answer = s.Get(path)
		return answer.Text(field) == want
	})
	return answer
}

// awaitRound returns once the present traffic has been evaluated, by seeing a new alert fire on it.
func (s *scene) awaitRound() {
	s.t.Helper()
	witness := "/v1/alerts/" + s.alert(`"name": "witness", "threshold": 0, "channels": []`)
	s.await(witness, "state", "firing")
	s.Delete(witness).Is(204)
}

// notices waits for the receiver to have had notices of these types, and checks that no others were queued.
func (s *scene) notices(types ...string) []gjson.Result {
	s.t.Helper()
	apitest.Eventually(s.t, "the notices arrive", func() bool { return len(s.receiver.accepted()) >= len(types) })
	var got []string
	notices := s.receiver.accepted()
	for _, notice := range notices {
		got = append(got, notice.Get("type").String())
	}
	require.Equal(s.t, types, got)
	require.Len(s.t, s.Get("/v1/deliveries?limit=1000&channel="+s.receiver.channelID).Is(200).At("items").Array(), len(types))
	return notices
}

// receiver is a webhook's far end. It verifies every request's signature.
type receiver struct {
	channelID string
	mu        sync.Mutex
	verifier  *standardwebhooks.Webhook
	failing   bool
	failures  int
	bodies    []gjson.Result
}

func newReceiver(t *testing.T, team *apitest.Team) *receiver {
	r := &receiver{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		assert.NoError(t, r.verifier.Verify(body, request.Header))
		if r.failing {
			r.failures++
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		r.bodies = append(r.bodies, gjson.ParseBytes(body))
	}))
	t.Cleanup(server.Close)
	channel := team.Post("/v1/channels", `{"name": "hook", "type": "webhook", "url": "`+server.URL+`"}`).Is(201)
	verifier, err := standardwebhooks.NewWebhook(channel.Text("secret"))
	require.NoError(t, err)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.channelID, r.verifier = channel.Text("id"), verifier
	return r
}

// fail switches failing on or off, and returns how many requests have been refused.
func (r *receiver) fail(failing bool) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failing = failing
	return r.failures
}

func (r *receiver) accepted() []gjson.Result {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.bodies)
}
