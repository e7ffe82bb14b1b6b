package usage_test

import (
	"encoding/csv"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

const shopPlan = `{"deny": [{"user": ["banned"]}], "allow": [{"user": ["staff"]}], "rules": [
	{"name": "per-user", "by": ["user"], "limit": 3, "period": "1h"},
	{"name": "all", "limit": 100, "period": "1h"},
	{"name": "trial", "limit": 1, "period": "1h", "mode": "shadow"}]}`

// fastLoops spares the tests most of their wait for the next flush.
func fastLoops(_ testing.TB, config *node.Config) { config.Speedup = 4 }

func onBothWithClock(t *testing.T, test func(t *testing.T, api *apitest.API, clock *apitest.Clock)) {
	t.Parallel()
	for name, backend := range map[string]apitest.Option{"embedded": apitest.Embedded, "shared": apitest.Shared} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			clock := apitest.NewClock()
			test(t, apitest.Start(t, backend, clock.Drive, fastLoops), clock)
		})
	}
}

func awaitFigure(team *apitest.Team, figure string, want int64) *apitest.Response {
	team.T.Helper()
	var answer *apitest.Response
	apitest.Eventually(team.T, fmt.Sprintf("%s is %d", figure, want), func() bool {
		answer = team.Get("/v1/usage")
		return answer.Status == 200 && answer.At(figure).Int() == want
	})
	return answer
}

func TestEveryKindOfCheckIsCounted(t *testing.T) {
	onBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(shopPlan)
		team.PutPlan("open", `{"rules": []}`)
		other, unused := team.NewKey(`{"name": "o", "plan": "open", "owner": "acme"}`), team.NewKey(`{"name": "u", "plan": "open"}`)
		assert.Equal(t, 3, key.Passes(5, `{"user": "a"}`))
		key.Check(`{"user": "b", "cost": 4}`).Has(`{"reason": "cost_exceeds_limit"}`)
		key.Check(`{"user": "banned"}`).Has(`{"reason": "denied"}`)
		key.Check(`{"user": "staff", "cost": 50}`).Is(200)
		key.Check(`{"cost": 2}`).Has(`{"skipped": ["per-user"]}`)
		key.Check(`{"dry_run": true}`).Is(200)
		other.Passes(2, `{"cost": 7, "units": {"tokens": 30}, "idempotency_key": "once"}`)

		awaitFigure(team, "checks", 10).Has(`{"allowed": 6, "rejected": 4, "cost": 12, "units": {"tokens": 30},
			"rejected_by": {"rate_limited": 2, "cost_exceeds_limit": 1, "denied": 1, "store_unavailable": 0}, "would_reject": 3, "skipped": 1, "degraded": 0,
			"from": "2026-11-30T23:00:00Z", "to": "2026-12-01T00:01:00Z", "step": "1m",
			"series.#": 61, "series.0.checks": 0, "series.60.at": "2026-12-01T00:00:00Z", "series.60.rejected": 4}`)
		for query, want := range map[string]string{
			"?key=" + key.ID:                  `{"checks": 9, "cost": 5}`,
			"?owner=" + key.ID:                `{"checks": 9}`,
			"?owner=acme":                     `{"checks": 1, "cost": 7}`,
			"?plan=open":                      `{"checks": 1}`,
			"?plan=open&key=" + key.ID:        `{"checks": 0}`,
			"?rule=per-user":                  `{"checks": 6, "allowed": 3, "rejected": 3, "skipped": 1, "cost": 3}`,
			"?rule=all&key=" + key.ID:         `{"checks": 7, "allowed": 4, "rejected": 0, "cost": 5}`,
			"?rule=trial":                     `{"rejected": 0, "would_reject": 3, "cost": 1}`,
			"?from=2026-12-01T00:59:00+01:00": `{"checks": 10, "step": "2s", "from": "2026-11-30T23:59:00Z"}`,
			"?from=2026-11-01&to=2026-11-30":  `{"checks": 0, "to": "2026-11-30T00:00:00Z"}`,
			"?from=2026-11-29&step=1d":        `{"series.#.checks": [0, 0, 10]}`,
			"?from=0001-01-01&to=9999-01-01":  `{"checks": 10, "step": "1d", "series.#": 401}`,
			"?from=2030-01-01&to=2031-01-01":  `{"checks": 0, "series": []}`,

			"/breakdown":                       fmt.Sprintf(`{"items.#.name": [%q, %q], "items.#.checks": [9, 1]}`, key.ID, other.ID),
			"/breakdown?by=owner":              fmt.Sprintf(`{"items.#.name": [%q, "acme"]}`, key.ID),
			"/breakdown?by=plan&limit=1":       `{"items.#.name": ["p"], "total": 2}`,
			"/breakdown?by=rule":               `{"items.#.name": ["all", "trial", "per-user"], "items.0.plan": "p"}`,
			"/breakdown?by=rule&sort=rejected": `{"items.#.rejected": [3, 0, 0]}`,
			"/breakdown?by=rule&sort=skipped":  `{"items.0.name": "per-user"}`,
			"/breakdown?rule=per-user":         `{"items.#.checks": [6]}`,

			"/last-use?key=" + unused.ID + "&key=" + key.ID: `{"items.0.last_used_at": null, "items.1.last_used_at": "2026-12-01T00:00:00Z"}`,
		} {
			team.Get("/v1/usage" + query).Is(200).Has(want)
		}

		stranger := api.SignUp(t)
		stranger.Get("/v1/usage?key=" + key.ID).Has(`{"checks": 0}`)
		stranger.Get("/v1/usage/last-use?key=" + key.ID).Has(`{"items.0.last_used_at": null}`)
		clock.Advance(2 * time.Hour)
		team.Get("/v1/usage").Has(`{"checks": 0}`)
	})
}

func TestSettlingCorrectsTheTimeOfItsCheck(t *testing.T) {
	onBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "tokens", "unit": "tokens", "limit": 10000, "period": "1d"}]}`)
		ticket := key.Check(`{"reserve": true, "cost": 2, "units": {"tokens": 500}}`).Is(200).Text("ticket")
		awaitFigure(team, "units.tokens", 500)
		clock.Advance(10 * time.Minute)
		for range 2 {
			key.Post("/v1/settle", `{"ticket": "`+ticket+`", "cost": 5, "units": {"tokens": 120}}`).Is(200)
		}
		awaitFigure(team, "units.tokens", 120).Has(`{"checks": 1, "cost": 5, "series.50.units.tokens": 120, "series.60.units": {}}`)
		team.Get("/v1/usage?rule=tokens").Has(`{"cost": 0, "units": {"tokens": 120}}`)
	})
}

func TestExportIsSafeInASpreadsheet(t *testing.T) {
	onBothWithClock(t, func(t *testing.T, api *apitest.API, _ *apitest.Clock) {
		team := api.SignUp(t)
		team.PutPlan("p", `{"rules": [{"name": "-r", "limit": 1, "period": "1h"}]}`)
		team.NewKey(`{"name": "k", "plan": "p", "owner": "=SUM(1,\"2\")"}`).Passes(2, `{"units": {"=tokens": 9}}`)
		awaitFigure(team, "checks", 2)
		export := func(query string) [][]string {
			answer := team.Get("/v1/usage/export?from=2026-12-01&step=1d" + query).Is(200)
			assert.Contains(t, answer.Header.Get("Content-Disposition"), "attachment")
			records, err := csv.NewReader(strings.NewReader(answer.Body)).ReadAll()
			require.NoError(t, err)
			return records
		}
		assert.Equal(t, [][]string{
			strings.Fields("from to checks allowed rejected rate_limited cost_exceeds_limit denied store_unavailable would_reject skipped degraded cost units.=tokens"),
			strings.Fields("2026-12-01T00:00:00Z 2026-12-02T00:00:00Z 2 1 1 1 0 0 0 0 0 0 1 9"),
		}, export(""))
		assert.Equal(t, []string{`'=SUM(1,"2")`, "2"}, export("&by=owner")[1][2:4])
		assert.Equal(t, []string{"'-r", "p", "2"}, export("&by=rule")[1][2:5])
	})
}

func TestBadQueriesNameTheirCause(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	for query, cause := range map[string]string{
		"?from=yesterday": "from must be", "?from=2026-02-01&to=2026-01-01": "is after", "?step=7d": "step must be",
		"?keys=a": `"keys"`, "?key=%00": "NUL", "/breakdown?by=user": "key, owner, plan, rule", "/breakdown?limit=0": "limit must be",
		"/export?sort=name": "sort must be", "/last-use?" + strings.Repeat("key=a&", 1001): "at most 1000",
	} {
		team.Get("/v1/usage"+query).Fails(400, cause)
	}
}
