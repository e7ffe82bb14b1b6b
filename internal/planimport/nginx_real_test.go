package planimport_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// served is what nginx says of one request, by its own clock.
type served struct {
	// status is PASSED, DELAYED or REJECTED. A request that no limit took has PASSED too.
	status        string
	arrived, left time.Time
}

// startBoth gives nginx and the importer the same text. Only nginx gets the extra directives.
func startBoth(t *testing.T, zones, server, extra string) (url string, tr *trial) {
	url = testserver.StartNginx(t, testserver.Site{Config: func(address string) string {
		return zones + extra + `log_not_found off; limit_req_log_level info;
			add_header X-Served "$msec $request_time $limit_req_status" always;
			server { listen ` + address + ";\n" + server + "}"
	}})
	return url, imported(t, "nginx", zones+"server {"+server+"}")
}

func ask(t *testing.T, url, key string) served {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, http.NoBody)
	if !assert.NoError(t, err) {
		return served{}
	}
	request.Header.Set("X-Key", key)
	response, err := http.DefaultTransport.RoundTrip(request)
	if !assert.NoError(t, err) {
		return served{}
	}
	defer response.Body.Close()
	words := append(strings.Fields(response.Header.Get("X-Served")), "PASSED")
	sinceEpoch, err := time.ParseDuration(words[0] + "s")
	assert.NoError(t, err)
	took, err := time.ParseDuration(words[1] + "s")
	assert.NoError(t, err)
	left := time.Unix(0, 0).Add(sinceEpoch)
	return served{strings.TrimSuffix(words[2], "_DRY_RUN"), left.Add(-took), left}
}

func statusOf(decision *quota.Decision) string {
	switch {
	case !decision.Allowed:
		return "REJECTED"
	case decision.WaitMs > 0:
		return "DELAYED"
	}
	return "PASSED"
}

// At one request a minute, nothing refills while a path is tried. In a dry run nginx counts and reports as usual, and holds nothing up.
func TestRealNginxChoosesTheSameLocation(t *testing.T) {
	t.Parallel()
	url, tr := startBoth(t, repeated(8, "limit_req_zone $http_x_key zone=z%d:1m rate=1r/m;\n"), `
		limit_req zone=z1 burst=1 nodelay;
		location /api { limit_req zone=z2 burst=2 nodelay; }
		location = /api/login { limit_req zone=z3 burst=3; }
		location /api/v2/ {
			limit_req zone=z4 burst=4 delay=2;
			location /api/v2/inherits/ { }
			location /api/v2/shared/ { limit_req zone=z2 burst=5 nodelay; }
			location ^~ /api/v2/files/ { limit_req zone=z2 burst=3 nodelay; }
			location ~ ^/api/v2/[^/]+/(report|export)$ { limit_req zone=z5 burst=6 nodelay; }
		}
		location /api/v2/shared/outer/ { }
		location ^~ /static/ { limit_req zone=z6 burst=7 nodelay; limit_req zone=z1 burst=4 nodelay; }
		location ~ ^/[^/]+/[^/]+/[^/]+/(export|admin) { limit_req zone=z6 burst=8 nodelay; }
		location ~ ^/users/\d+$ { limit_req zone=z7 burst=1; }
		location /users/search { limit_req zone=z8 burst=6 nodelay; }
		location ~ ^/(api|static)/v[12]/admin/?$ { limit_req zone=z5; }
	`, "limit_req_dry_run on;")
	paths := strings.Fields(`/ /about /api /api-docs /api/x /api/login /api/login2 /api/v2/x /api/v2/inherits/x /api/v2/shared/x
		/api/v2/shared/outer/x /api/v2/files/x /api/v2/x/report /api/v2/x/export /api/v2/x/export2 /api/v2/files/report /api/v2/files/export
		/api/v2/shared/report /api/v1/admin /api/v2/admin/ /api/v3/admin /static/x /static/v1/admin /static/a/b/admin /a/b/c/admin/x
		/users/7 /users/search`)
	compare := func(key, path string, times int) {
		var got, want []string
		for _, decision := range tr.send(times, path+" http_x_key="+key) {
			want, got = append(want, ask(t, url+path, key).status), append(got, statusOf(decision))
		}
		assert.Equal(t, want, got, "%s\n%s", path, tr.YAML)
	}
	for i, path := range paths {
		tr.fresh()
		// The next path shows which counters the two share.
		compare(fmt.Sprint(i), path, 10)
		compare(fmt.Sprint(i), paths[(i*7+3)%len(paths)], 4)
	}
}

// The plan gets each request at the time that nginx saw it, so a slow machine changes the timeline and not the result.
func TestRealNginxRefillsAndDelaysAlike(t *testing.T) {
	t.Parallel()
	url, tr := startBoth(t, repeated(4, "limit_req_zone $http_x_key zone=z%d:1m rate=5r/s;\n"), `
		location /plain { limit_req zone=z1; }
		location /nodelay { limit_req zone=z2 burst=4 nodelay; }
		location /queue { limit_req zone=z3 burst=3; }
		location /delay { limit_req zone=z4 burst=4 delay=2; }
	`, "")
	for _, path := range []string{"/plain", "/nodelay", "/queue", "/delay"} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			// nginx reports wall-clock milliseconds and counts in monotonic ones, so a request on the very edge of a
			// token can go either way. Wrong arithmetic would differ on every try.
			var difference string
			for try := range 8 {
				if difference = replay(trialOf(t, tr.Result), path, threeWaves(t, url+path, fmt.Sprint(try))); difference == "" {
					break
				}
			}
			require.Empty(t, difference)
		})
	}
}

func threeWaves(t *testing.T, url, key string) (timeline []served) {
	for _, pause := range []time.Duration{0, 100 * time.Millisecond, 400 * time.Millisecond} {
		time.Sleep(pause) // a part of the timeline: however long it turns out, the plan gets the same
		wave := make([]served, 8)
		var all sync.WaitGroup
		for i := range wave {
			all.Go(func() { wave[i] = ask(t, url, key) })
		}
		all.Wait()
		timeline = append(timeline, wave...)
	}
	order := []string{"PASSED", "DELAYED", "REJECTED"}
	slices.SortFunc(timeline, func(a, b served) int {
		return cmp.Or(a.arrived.Compare(b.arrived), cmp.Compare(slices.Index(order, a.status), slices.Index(order, b.status)), a.left.Compare(b.left))
	})
	return timeline
}

// replay describes the first request on which the plan differs. A busy nginx may hold a request longer than the plan, but never less.
func replay(tr *trial, path string, timeline []served) (difference string) {
	const rounding = 3 * time.Millisecond
	for i, request := range timeline {
		tr.now = request.arrived
		decision, held := tr.send(1, path+" http_x_key=k")[0], request.left.Sub(request.arrived)
		if statusOf(decision) != request.status || held < time.Duration(decision.WaitMs)*time.Millisecond-rounding {
			return fmt.Sprintf("request %d: nginx %s after %s, the plan %s after %d ms", i, request.status, held, statusOf(decision), decision.WaitMs)
		}
	}
	return ""
}
