package httpapi_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

const (
	forwardPath = "/v1/forward-auth"
	nginxPath   = "/v1/forward-auth/nginx"
)

// forward asks as a proxy does. Headers are names and values in turn.
func forward(key *apitest.Key, path string, headers ...string) *apitest.Response {
	key.T.Helper()
	return key.API.As(key.T, "").Do(http.MethodGet, path, "", append([]string{"X-Headgate-Key", key.Token}, headers...)...)
}

// forwardRaw can repeat a header and hang up. Its status is 0 if there was no answer.
func forwardRaw(ctx context.Context, key *apitest.Key, method string, header http.Header) int {
	request, _ := http.NewRequestWithContext(ctx, method, key.API.URL+forwardPath, nil)
	request.Header, request.Close = header, true
	request.Header.Add("X-Headgate-Key", key.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0
	}
	defer response.Body.Close()
	return response.StatusCode
}

func TestForwardedHeadersAreACheck(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		key := api.SignUp(t).KeyOn(`{"rules": [{"name": "r", "match": {"method": ["POST"], "endpoint": ["/orders"], "attrs": {"Tier": ["Gold"]}},
			"by": ["user", "ip", "attr.orgId"], "limit": 10, "period": "1h"}]}`)
		key.Check(`{"user": "Zoë", "ip": "203.0.113.7", "method": "POST", "endpoint": "/orders", "attrs": {"orgId": 7, "Tier": "Gold"}}`).Is(200)
		answer := forward(key, forwardPath+"?cost=0", "X-Headgate-User", "Zoë", "X-Forwarded-For", "10.0.0.1, [::ffff:203.0.113.7]:80",
			"X-Forwarded-Method", "post", "X-Forwarded-Uri", "//Orders/?page=2", "x-headgate-attr-ORGID", "7", "X-Headgate-Attr-Tier", "Gold",
			"X-Headgate-Cost", "3.0")
		answer.Is(200).Has(`{"remaining": 6}`)
		assert.Equal(t, "6", answer.Header.Get("X-RateLimit-Remaining"))
		assert.Equal(t, key.ID, answer.Header.Get("X-Headgate-Owner"))
		assert.NotContains(t, answer.Header, "X-Headgate-Reason")
	})
}

func TestForwardedAttrFindsEverySpellingInThePlan(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(`{"deny": [{"attrs": {"isBot": [true]}}], "allow": [{"present": ["attr.isStaff"]}], "rules": [
		{"name": "a", "by": ["attr.orgId"], "limit": 1, "period": "1h", "overrides": [{"match": {"attrs": {"isVIP": [1]}}, "limit": 5}]},
		{"name": "b", "by": ["attr.orgid"], "limit": 9, "period": "1h", "except": [{"attrs": {"noB": [1]}}]}]}`)
	forward(key, forwardPath, "X-Headgate-Attr-Isbot", "true").Is(403)
	forward(key, forwardPath, "X-Headgate-Attr-Orgid", "1").Has(`{"rules.#": 2}`)
	forward(key, forwardPath, "X-Headgate-Attr-Orgid", "1", "X-Headgate-Attr-Isstaff", "1").Has(`{"rules.#": 0}`)
	forward(key, forwardPath, "X-Headgate-Attr-Orgid", "2", "X-Headgate-Attr-Isvip", "1", "X-Headgate-Attr-Nob", "1").Has(`{"rules.#": 1, "limit": 5}`)
}

func TestForwardedRejections(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t, apitest.NewClock().Drive).SignUp(t).KeyOn(`{"deny": [{"user": ["abuser"]}], "rules": [{"name": "r", "limit": 1, "period": "1m"}]}`)
	forward(key, forwardPath).Is(200)
	for path, limited := range map[string]int{forwardPath: 429, nginxPath: 403} {
		rejected := forward(key, path).Is(limited).Header
		assert.Equal(t, []string{"rate_limited", "60"}, []string{rejected.Get("X-Headgate-Reason"), rejected.Get("Retry-After")})
		assert.Equal(t, "cost_exceeds_limit", forward(key, path, "X-Headgate-Cost", "2").Is(limited).Header.Get("X-Headgate-Reason"))
		assert.Equal(t, "denied", forward(key, path, "X-Headgate-User", "abuser").Is(403).Header.Get("X-Headgate-Reason"))
	}
}

func TestForwardAuthTakesOnlyItsOwnKeyHeader(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	team := api.SignUp(t)
	key := team.KeyOn(tenAnHour)
	for _, path := range []string{forwardPath, nginxPath} {
		key.Get(path).Fails(401, "X-Headgate-Key")
		for _, wrong := range []string{team.Token, "hgk_" + strings.Repeat("0", 48)} {
			assert.Equal(t, "unauthenticated", forward(key, path, "X-Headgate-Key", wrong).Fails(401).Header.Get("X-Headgate-Reason"))
		}
		forward(key, path, "X-Headgate-Tenant", "another").Fails(401, "X-Headgate-Tenant")
		forward(key, path, "X-Headgate-Tenant", "").Fails(401)
	}
	forward(key, forwardPath, "X-Headgate-Tenant", team.Get("/v1/me").Text("tenant.id"), "Authorization", "Bearer the-apps-own").Is(200).Has(`{"remaining": 9}`)
}

func TestBadForwardedHeaderIsNamed(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(tenAnHour)
	for name, values := range map[string][]string{
		"X-Headgate-Cost":   {"-1", "1.5", "many", "1, 2", "1e13", "null", `"1"`},
		"X-Headgate-User":   {strings.Repeat("u", 8193), "\xff"},
		"X-Headgate-Userid": {"42"},
		"X-Headgate-Attr-":  {"nameless"},
		"X-Forwarded-For":   {"203.0.113.7, unknown", "203.0.113.7,"},
		"X-Forwarded-Uri":   {strings.Repeat("/a", 4097)},
	} {
		for _, value := range values {
			forward(key, nginxPath, name, value).Fails(400, name)
		}
	}
	var attrs []string
	for i := range 33 {
		attrs = append(attrs, fmt.Sprint("X-Headgate-Attr-", i), "v")
	}
	forward(key, forwardPath, attrs...).Fails(400, "at most 32")
	forward(key, forwardPath, "X-Headgate-Cost", "", "X-Headgate-User", "", "X-Forwarded-For", "").Is(200).Has(`{"remaining": 9}`)
}

func TestRepeatedForwardedHeaders(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(`{"deny": [{"ip": ["203.0.113.7"]}], "rules": []}`)
	for _, name := range []string{"X-Headgate-User", "X-Headgate-Cost", "X-Headgate-Attr-A", "X-Forwarded-Uri", "X-Forwarded-Method"} {
		assert.Equal(t, 200, forwardRaw(t.Context(), key, "GET", http.Header{name: {"1", "1"}}), name)
		assert.Equal(t, 400, forwardRaw(t.Context(), key, "GET", http.Header{name: {"1", "2"}}), name)
	}
	assert.Equal(t, 400, forwardRaw(t.Context(), key, "GET", http.Header{"X-Headgate-Key": {"the client's"}}))
	assert.Equal(t, 403, forwardRaw(t.Context(), key, "GET", http.Header{"X-Forwarded-For": {"10.0.0.1", "10.0.0.2, 203.0.113.7"}}))
}

func TestForwardAuthTakesAnyMethod(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(`{"rules": [{"name": "r", "limit": 5, "period": "1h"}]}`)
	for _, method := range []string{"HEAD", "POST", "DELETE", "OPTIONS", "PROPFIND"} {
		assert.Equal(t, 200, forwardRaw(t.Context(), key, method, http.Header{}), method)
	}
	assert.Equal(t, 429, forwardRaw(t.Context(), key, "PUT", http.Header{}))
}

func TestForwardedSlotLastsUntilItsTTLOrItsTicketIsSettled(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		key := api.SignUp(t).KeyOn(`{"rules": [{"name": "r", "algorithm": "concurrency", "limit": 1, "ttl": "5s"}]}`)
		forward(key, forwardPath).Is(200)
		forward(key, forwardPath).Is(429)
		clock.Advance(5 * time.Second)
		ticket := forward(key, forwardPath).Is(200).Header.Get("X-Headgate-Ticket")
		key.Post("/v1/settle", `{"ticket": "`+ticket+`"}`).Is(200)
		forward(key, forwardPath).Is(200)
	})
}

// paced lets one request through in each interval, and queues the rest. Its second rule counts those admitted.
func paced(interval string) string {
	return `{"rules": [{"name": "pace", "algorithm": "leaky_bucket", "limit": 1, "period": "` + interval + `", "max_wait": "1m"},
		{"name": "slots", "algorithm": "concurrency", "limit": 100}]}`
}

func awaitSlots(key *apitest.Key, used int64) {
	apitest.Eventually(key.T, fmt.Sprint(used, " slots are in use"), func() bool { return key.Get("/v1/quota").At("rules.1.used").Int() == used })
}

func TestForwardAuthSitsOutAWaitOfUpToTenSecondsByDefault(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.NewClock().Drive)
	key := api.SignUp(t).KeyOn(paced("300ms"))
	forward(key, forwardPath).Is(200)
	start := time.Now()
	forward(key, forwardPath).Is(200).Has(`{"wait_ms": null, "reset_ms": 300, "rules.0.reset_ms": 300}`)
	assert.GreaterOrEqual(t, time.Since(start), 300*time.Millisecond)

	slow := api.SignUp(t).KeyOn(paced("11s"))
	forward(slow, forwardPath).Is(200)
	forward(slow, forwardPath).Is(429)
	slow.Check(`{}`).Is(200).Has(`{"wait_ms": 11000}`)
}

func TestWaitersAreBoundedAndShared(t *testing.T) {
	t.Parallel()
	clock := apitest.NewClock()
	api := apitest.Start(t, clock.Drive, apitest.Setting(func(s *node.Settings) { s.GatewayWaiters = 2 }))
	greedy, modest := api.SignUp(t).KeyOn(paced("9s")), api.SignUp(t).KeyOn(paced("10ms"))
	forward(greedy, forwardPath).Is(200)
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	go forwardRaw(ctx, greedy, "GET", http.Header{})
	awaitSlots(greedy, 2)

	clock.Advance(18*time.Second - time.Millisecond)
	forward(greedy, forwardPath).Is(429)
	greedy.Check(`{"dry_run": true}`).Has(`{"wait_ms": 1}`)
	forward(modest, forwardPath).Is(200)
	forward(modest, forwardPath).Is(200)

	hangUp()
	awaitSlots(greedy, 1)
	apitest.Eventually(t, "the place is free", func() bool { return forward(greedy, forwardPath).Status == 200 })
}

func TestShutdownFinishesAWait(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.NewClock().Drive)
	key := api.SignUp(t).KeyOn(paced("1s"))
	forward(key, forwardPath).Is(200)
	status := make(chan int)
	go func() { status <- forwardRaw(t.Context(), key, "GET", http.Header{}) }()
	awaitSlots(key, 2)
	require.NoError(t, api.Node.Close())
	assert.Equal(t, 200, <-status)
}

func TestProxySaysHowLongItCanWait(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t, apitest.NewClock().Drive).SignUp(t).KeyOn(paced("55s"))
	forward(key, forwardPath).Is(200)
	for _, bad := range []string{"56s", "-1s", "55", "long"} {
		forward(key, forwardPath, "X-Headgate-Max-Wait", bad).Fails(400, "X-Headgate-Max-Wait must be from 0s to 55s")
	}
	forward(key, forwardPath, "X-Headgate-Max-Wait", "54s").Is(429)
	go forwardRaw(t.Context(), key, "GET", http.Header{"X-Headgate-Max-Wait": {"55s"}})
	awaitSlots(key, 2)
}

func TestShutdownRefusesAWaitThatItCannotFinish(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.NewClock().Drive)
	key := api.SignUp(t).KeyOn(paced("55s"))
	forward(key, forwardPath).Is(200)
	status := make(chan int)
	go func() { status <- forwardRaw(t.Context(), key, "GET", http.Header{"X-Headgate-Max-Wait": {"55s"}}) }()
	awaitSlots(key, 2)
	require.NoError(t, api.Node.Close())
	assert.Equal(t, 503, <-status)
}

func TestClientOnAUnixSocketHasNoAddress(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(`{"rules": [{"name": "per-ip", "by": ["ip"], "limit": 0, "period": "1h"}]}`)
	for _, address := range []string{"unix:", "unix:/run/client.sock", "203.0.113.7, unix:"} {
		forward(key, forwardPath, "X-Forwarded-For", address).Is(200).Has(`{"skipped": ["per-ip"]}`)
	}
	forward(key, forwardPath, "X-Forwarded-For", "unix:, 203.0.113.7").Is(429)
}

func TestOnlyAnAllowedAnswerLosesItsBody(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(`{"rules": [{"name": "r", "limit": 1, "period": "1h"}]}`)
	allowed := forward(key, forwardPath, "Prefer", "return=minimal").Is(204)
	assert.Equal(t, []string{"0", key.ID}, []string{allowed.Header.Get("X-RateLimit-Remaining"), allowed.Header.Get("X-Headgate-Owner")})
	forward(key, forwardPath, "Prefer", "return=minimal").Is(429).Has(`{"rule": "r"}`)
}

func TestRefusalHasCORSHeadersOnlyIfTheProxyAsks(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(`{"rules": [{"name": "r", "limit": 1, "period": "1h"}]}`)
	cors := func(status int, headers ...string) []string {
		header := forward(key, forwardPath, headers...).Is(status).Header
		return append(header.Values("Access-Control-Allow-Origin"), header.Values("Access-Control-Allow-Credentials")...)
	}
	assert.Empty(t, cors(200, "X-Headgate-Allow-Origin", "*"))
	assert.Empty(t, cors(429, "Origin", "https://shop.example"))
	assert.Equal(t, []string{"*"}, cors(429, "X-Headgate-Allow-Origin", "*"))
	assert.Equal(t, []string{"*"}, cors(400, "X-Headgate-Allow-Origin", "*", "X-Headgate-Cost", "many"))
	assert.Equal(t, []string{"https://shop.example", "true"}, cors(429, "X-Headgate-Allow-Origin", "https://shop.example"))
}

func TestHeaderThatTheProxyDoesNotListIsRefused(t *testing.T) {
	t.Parallel()
	key := apitest.Start(t).SignUp(t).KeyOn(tenAnHour)
	const only = "Key, cost,Attr-orgId"
	for _, name := range []string{"X-Headgate-User", "X-Headgate-Attr-Tier", "X-Headgate-Attr-Org", "X-Headgate-Max-Wait"} {
		forward(key, nginxPath, "X-Headgate-Only", only, name, "1s").Fails(400, name)
	}
	forward(key, nginxPath, "X-Headgate-Only", only, "X-Headgate-Cost", "2", "X-Headgate-Attr-Orgid", "7").Is(200).Has(`{"remaining": 8}`)
}
