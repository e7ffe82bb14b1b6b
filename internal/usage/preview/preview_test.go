package preview_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/node"
)

func retention(text string) apitest.Option {
	return apitest.Setting(func(s *node.Settings) { s.SubjectRetention = text })
}

func TestUnchangedPlanReproducesLiveDecisions(t *testing.T) {
	const plan = `{"deny": [{"user": ["29"]}], "allow": [{"ip": ["192.0.2.7"]}], "rules": [
		{"name": "user", "by": ["user"], "limit": 3, "period": "1s", "burst": 6},
		{"name": "ip", "by": ["ip"], "algorithm": "sliding_window", "limit": 16, "period": "2s"},
		{"name": "item", "match": {"endpoint": ["/items/{id}"]}, "by": ["attr.id", "attr.region"], "algorithm": "sliding_log", "limit": 9, "period": "1s"},
		{"name": "all", "algorithm": "fixed_window", "limit": 45, "period": "1s"}]}`
	const rounds, size, step, leadInRounds = 150, 20, 100 * time.Millisecond, 20
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		retention("off")(t, &api.Config)
		api.Restart(t)
		// Until then, the first run says that there were no checks, and that time would count as lead-in.
		db := api.Database(t)
		apitest.Eventually(t, "the first run is forgotten", func() bool { return dbtest.Number(t, db, "SELECT COUNT(*) FROM recorders") == 0 })
		team := api.SignUp(t)
		team.PutPlan("p", plan)
		team.Put("/v1/owners/big", `{"limits": {"all": {"limit": 70}}}`).Is(201)
		keys := []*apitest.Key{
			team.NewKey(`{"name": "a", "plan": "p", "owner": "big"}`), team.NewKey(`{"name": "b", "plan": "p", "owner": "small"}`),
		}
		random := rand.New(rand.NewPCG(1, 2))
		send := func(via *apitest.API) int {
			defer clock.Advance(step)
			return sendBatch(keys[random.IntN(2)].Via(via), size, func(int) string {
				return fmt.Sprintf(`{"user": %d, "ip": "192.0.2.%d", "endpoint": "/items/%d%%3F", "attrs": {"region": %d}, "cost": %d}`,
					random.IntN(1+random.IntN(30)), random.IntN(8), random.IntN(4), random.IntN(2), 1+random.IntN(5)/4)
			})
		}
		// This fills the live counters with usage that the preview knows nothing of.
		for range 20 {
			send(api)
		}
		retention("24h")(t, &api.Config)
		api.Restart(t)
		nodes, live := []*apitest.API{api, secondNode(t, api)}, 0
		for round := range rounds {
			if rejected := send(nodes[round%2]); round >= leadInRounds {
				live += rejected
			}
		}

		answer := previewOf(team, plan, rounds*size).Has(fmt.Sprintf(`{"compared": %d, "live.rejected": %d, "span.lead_in_ms": 2000,
			"span.stretches": 1, "newly_hit_count": 0, "step_ms": 1000, "series.#": 13, "series.0.checks": 200}`, (rounds-leadInRounds)*size, live))
		t.Logf("rejected live: %d, replayed: %d", live, answer.At("current.rejected").Int())
		assert.InEpsilon(t, live, answer.At("current.rejected").Int(), 0.01)
		assert.Equal(t, answer.Text("current"), answer.Text("draft"))
		for _, rule := range answer.At("rules").Array() {
			assert.Positive(t, rule.Get("draft.rejected").Int(), rule.Raw)
		}
	})
}

func TestDraftIsComparedWithTodaysPlan(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "user", "by": ["user"], "limit": 10, "period": "1s"}, {"name": "old", "limit": 999, "period": "1s"}]}`)
		askForPreview(team, noLimits).Has(`{"status": "nothing_recorded", "span": null, "rules.#": 0}`)
		for user, checks := range map[string]int{"calm": 2, "busy": 8, "wild": 20, "vip": 30, "banned": 1} {
			sendBatch(key.Caller, checks, func(int) string { return `{"user": "` + user + `"}` })
		}
		key.Check(`{"user": "calm", "dry_run": true}`)
		clock.Advance(3 * time.Second)
		key.Check(`{"endpoint": "/%FF"}`)

		answer := askForPreview(team, `{"deny": [{"user": ["banned"]}], "rules": [
			{"name": "user", "by": ["user"], "limit": 5, "period": "1s", "overrides": [{"match": {"user": ["vip"]}, "limit": 50}]},
			{"name": "slots", "algorithm": "concurrency", "limit": 1},
			{"name": "monthly", "algorithm": "calendar", "limit": 1, "period": "month"},
			{"name": "hourly", "limit": 1, "period": "1h"},
			{"name": "adaptive", "limit": 1, "period": "1s", "adaptive": {"max_cpu": 0.5}},
			{"name": "trial", "by": ["endpoint"], "mode": "shadow", "limit": 0, "period": "1s"}]}`)
		answer.Has(`{"status": "replayed", "compared": 62, "live.rejected": 30, "current.rejected": 30, "draft.rejected": 19,
			"rules.#.name": ["user", "slots", "monthly", "hourly", "adaptive", "trial", "old"],
			"rules.#.draft.judged": [true, false, false, false, false, true], "rules.1.current": null, "rules.6.draft": null,
			"rules.0.draft": {"judged": true, "checks": 60, "rejected": 18, "share": 0.3}, "rules.5.draft.rejected": 1,
			"rules.0.suggestion.peak": 20, "rules.0.suggestion.limit": 26, "rules.0.suggestion.subject": "user=wild",
			"newly_hit.#.subject": ["user=busy", "user=banned"], "newly_hit.#.rejected": [3, 1], "newly_hit.#.rule": ["user", ""],
			"series.#.checks": [61, 0, 0, 1], "series.0.current_rejected": 30, "series.0.draft_rejected": 19}`)
		assert.Contains(t, answer.Text("rules.3.draft.reason"), "1h")

		team.Post("/v1/plans/p/preview", `{}`).Fails(400, "plan is required")
		team.Post("/v1/plans/p/preview", `{"plan": {"rules": [{"name": "r", "period": "1s"}]}}`).Fails(400, "limit")
		stranger := api.SignUp(t)
		stranger.PutPlan("p", noLimits)
		askForPreview(stranger, noLimits).Has(`{"status": "nothing_recorded"}`)
	})
}

func TestSettledAmountsAreReplayed(t *testing.T) {
	const plan = `{"rules": [{"name": "tokens", "unit": "tokens", "algorithm": "sliding_log", "limit": %d, "period": "10s"}]}`
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := team.KeyOn(fmt.Sprintf(plan, 100))
		for range 8 {
			clock.Advance(time.Millisecond)
			if ticket := key.Check(`{"reserve": true, "units": {"tokens": 60}}`).Text("ticket"); ticket != "" {
				key.Post("/v1/settle", `{"ticket": "`+ticket+`", "units": {"tokens": 10}}`).Is(200)
			}
		}
		// The three that were rejected never had real amounts.
		askForPreview(team, fmt.Sprintf(plan, 1000)).Has(`{"compared": 8, "live.rejected": 3, "current.rejected": 3, "draft.rejected": 0,
			"rules.0.current.estimated": null, "rules.0.draft.estimated": true, "rules.0.suggestion.peak": 230}`)
	})
}

func TestStretchEndsWhereAnyNodeCutIt(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team, start := api.SignUp(t), clock.Now()
		key, other := team.KeyOn(noLimits), secondNode(t, api)
		key.Passes(3, `{}`)
		clock.Advance(time.Second)
		for batch := range 5 {
			sendBatch(key.Via(other), 900, func(i int) string { return fmt.Sprintf(`{"user": "%01000d"}`, batch*900+i) })
		}
		clock.Advance(time.Second)
		key.Passes(7, `{}`)
		// Asking the node that overflowed also has it save, as the rest of the period would.
		previewOf(&apitest.Team{Caller: team.Via(other)}, noLimits, 3)
		clock.Set(start.Add(5 * time.Minute))
		key.Passes(2, `{}`)
		key.Via(other).Passes(2, `{}`)
		clock.Advance(time.Second)
		key.Via(other).Passes(4, `{}`)

		previewOf(team, `{"rules": [{"name": "r", "limit": 1, "period": "1s"}]}`, 3+8).
			Has(`{"span.stretches": 2, "span.lead_in_ms": 1000, "compared": 7, "draft.rejected": 5}`)
	})
}

func TestSwitchingOffDeletesAndSaysSo(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team, db := api.SignUp(t), api.Database(t)
		key := team.KeyOn(noLimits)
		for range 3 {
			sendBatch(key.Caller, 1000, func(i int) string { return fmt.Sprintf(`{"user": %d}`, i) })
		}
		askForPreview(team, noLimits).Has(`{"span.checks": 3000}`)

		retention("off")(t, &api.Config)
		api.Restart(t)
		key.Check(`{"user": "1"}`).Is(200)
		askForPreview(team, noLimits).Has(`{"status": "recording_off", "compared": 0}`)
		apitest.Eventually(t, "the recording is deleted", func() bool { return dbtest.Number(t, db, "SELECT COUNT(*) FROM recordings") == 0 })
		api.Restart(t)
		assert.Zero(t, dbtest.Number(t, db, "SELECT COUNT(*) FROM recordings"))
	})
}

func TestRecordingFollowsTheRetention(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		retention("10m")(t, &api.Config)
		api.Restart(t)
		team, db := api.SignUp(t), api.Database(t)
		key := team.KeyOn(noLimits)
		key.Passes(2, `{}`)
		clock.Advance(6 * time.Minute)
		key.Passes(1, `{}`)
		askForPreview(team, noLimits).Has(`{"span.checks": 3}`)
		clock.Advance(6 * time.Minute)
		askForPreview(team, noLimits).Has(`{"span.checks": 1}`)
		api.Restart(t)
		apitest.Eventually(t, "the old checks are deleted", func() bool { return dbtest.Number(t, db, "SELECT COUNT(*) FROM recordings") == 1 })
	})
}

func TestPreviewAddsUpOwnersUnderARuleThatTheyShare(t *testing.T) {
	t.Parallel()
	const plan = `{"rules": [{"name": "r", "scope": %q, "algorithm": "fixed_window", "limit": 3, "period": "10ms"}]}`
	clock := apitest.NewClock()
	team := apitest.Start(t, clock.Drive).SignUp(t)
	first := team.KeyOn(fmt.Sprintf(plan, "owner"))
	second := team.NewKey(`{"name": "another", "plan": "p"}`)
	for range 5 {
		require.Equal(t, 4, first.Passes(2, `{}`)+second.Passes(2, `{}`))
		clock.Advance(10 * time.Millisecond)
	}
	askForPreview(team, fmt.Sprintf(plan, "tenant")).Has(`{"compared": 20, "current.rejected": 0, "draft.rejected": 5,
		"rules.0.suggestion.peak": 4, "rules.0.suggestion.owner": ""}`)
}
