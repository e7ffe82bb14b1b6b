package decisionlog_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

const shop = `{"deny": [{"user": ["abuser"]}], "rules": [
	{"name": "per-user", "by": ["user"], "limit": 2, "period": "1h"},
	{"name": "per-ip", "by": ["ip"], "limit": 3, "period": "1h"},
	{"name": "trial", "by": ["user"], "limit": 1, "period": "1h", "mode": "shadow"}]}`

// shopTraffic has ann rejected three times, an address twice, and the abuser once.
func shopTraffic(team *apitest.Team) *apitest.Key {
	team.PutPlan("shop", shop)
	key := team.NewKey(`{"name": "k", "plan": "shop", "owner": "acme"}`)
	key.Passes(5, `{"user": "ann", "ip": "203.0.113.7", "method": "post", "endpoint": "/Orders?x=1", "attrs": {"tier": 2}, "units": {"tokens": 9}}`)
	for i := range 5 {
		key.Check(fmt.Sprintf(`{"user": %d, "ip": "2001:db8::%d"}`, i, i+1))
	}
	key.Check(`{"user": "abuser", "ip": "198.51.100.1", "cost": 4}`).Is(403)
	key.Check(`{"user": "ann", "dry_run": true}`).Is(429)
	return key
}

func retention(text string) apitest.Option {
	return apitest.Setting(func(s *node.Settings) { s.SubjectRetention = text })
}

func TestSubjectsNameWhoWasRejected(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, _ *apitest.Clock) {
		team := api.SignUp(t)
		key := shopTraffic(team)
		team.Get("/v1/usage/subjects").Is(200).Has(`{"exact": true, "retention": "1d", "items.#": 3,
			"items.0": {"plan": "shop", "rule": "per-user", "key": "` + key.ID + `", "owner": "acme",
				"subject": "user=ann", "user": "ann", "rejected": 3, "rejected_at_most": 3},
			"items.1.subject": "ip=2001:db8::/64", "items.1.ip": "2001:db8::4", "items.1.user": null, "items.1.rejected": 2,
			"items.2.denied": true, "items.2.rule": "", "items.2.user": "abuser", "items.2.ip": "198.51.100.1"}`)

		key.Passes(3, `{"user": "bob"}`)
		for query, want := range map[string]int{
			"": 4, "limit=1": 3, "rule=per-user": 2, "plan=shop&owner=acme&key=" + key.ID: 4,
			"plan=x": 0, "owner=x": 0, "key=x": 0, "to=2026-11-30": 0, "from=2026-12-01T01:00:00+01:00": 4,
		} {
			assert.EqualValues(t, want, team.Get("/v1/usage/subjects?"+query).Is(200).At("items.#").Int(), query)
		}

		key.Check(`{"user": "ann", "ip": "2001:db8::9"}`).Is(429)
		team.Get("/v1/usage/subjects?limit=1").Has(`{"items.#.rule": ["per-user", "per-ip", ""], "items.#.rejected": [4, 3, 1]}`)
	})
}

func TestTheLogShowsFiltersAndPages(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		key := shopTraffic(team)
		all := team.Get("/v1/decisions").Is(200).Has(`{"items.#": 11, "sampled": false, "retention": "1d",
			"items.0.reason": "denied", "items.0.check.cost": 4, "items.0.at": "2026-12-01T00:00:00Z",
			"items.6.result": "rejected", "items.6.rule": "per-user", "items.6.key": "` + key.ID + `", "items.6.owner": "acme",
			"items.6.limit": 2, "items.6.remaining": 0, "items.6.retry_after_ms": 1800000, "items.6.stands_for": 1, "items.6.altered": null,
			"items.6.check": {"user": "ann", "ip": "203.0.113.7", "method": "POST", "endpoint": "/Orders",
				"attrs": {"tier": "2"}, "cost": 1, "units": {"tokens": 9}},
			"items.9.result": "would_be_rejected", "items.9.rule": "trial", "items.9.limit": 1, "items.10.result": "allowed"}`)

		for query, want := range map[string]int{
			"result=rejected": 6, "result=Would-Be-Rejected": 1, "result=allowed": 4, "reason=denied": 1, "rule=trial": 1,
			"user=ann&result=rejected": 3, "ip=[2001:DB8::2]:80": 1, "endpoint=/ORDERS/": 5, "plan=shop&owner=acme&key=" + key.ID: 11,
			"plan=x": 0, "owner=x": 0, "key=x": 0, "to=2026-11-30T23:59:59Z": 0, "from=0001-01-01&to=9999-12-31": 11,
		} {
			assert.EqualValues(t, want, team.Get("/v1/decisions?"+query).Is(200).At("items.#").Int(), query)
		}
		first := team.Get("/v1/decisions?limit=6")
		team.Get("/v1/decisions?limit=6&cursor=" + first.Text("next_cursor")).
			Has(`{"items.#": 5, "items.0.id": "` + all.Text("items.6.id") + `", "next_cursor": null}`)

		clock.Advance(61 * time.Minute)
		team.Get("/v1/decisions").Has(`{"items.#": 0}`)
		team.Get("/v1/decisions?from=2026-12-01").Has(`{"items.#": 11}`)
	})
}

func TestBadQueriesNameTheirParameter(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	for query, detail := range map[string]string{
		"decisions?result=blocked": "result must be one of", "decisions?reason=x": "reason must be one of",
		"decisions?ip=1.2.3": "ip must be", "decisions?usr=1": `"usr"`, "decisions?user=%00": "NUL", "decisions?cursor=!": "cursor",
		"decisions?from=yesterday": "from must be a time", "usage/subjects?from=2026-02-02&to=2026-02-01": "is after to",
		"usage/subjects?limit=51": "from 1 to 50",
	} {
		team.Get("/v1/"+query).Fails(400, detail)
	}
}

func TestAwkwardTextIsKeptWithinBounds(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		key := team.KeyOn(`{"rules": [{"name": "r", "by": ["user", "endpoint"], "limit": 0, "period": "1h"}]}`)
		long, value := "/"+strings.Repeat("é", 4000), strings.Repeat("v", 1000)
		key.Check(`{"user": "a\u0000b", "method": "\u0000", "endpoint": "/%00%ff", "attrs": {"\u0000": "\u0000"}}`).Is(429)
		key.Check(`{"user": "u", "endpoint": "` + long + `", "attrs": {"a": "` + value + `", "b": "` + value + `", "c": "c"}}`).Is(429)
		var attrs []string
		for i := range 32 {
			attrs = append(attrs, fmt.Sprintf(`"%d": "%s"`, i, strings.Repeat(`\u0001`, 60)))
		}
		key.Check(`{"user": "` + value + `", "endpoint": "x", "attrs": {` + strings.Join(attrs, ",") + `}}`).Is(429)

		log := team.Get("/v1/decisions").Has(`{"items.#.altered": [true, true, true], "items.0.check.attrs": null,
			"items.0.check.user": "` + value + `", "items.1.check.attrs.c": "c", "items.2.check.user": "a\ufffdb"}`)
		for _, item := range log.At("items").Array() {
			assert.Less(t, len(item.Raw), 2048)
		}
		team.Get("/v1/decisions?endpoint=" + url.QueryEscape(long)).Has(`{"items.#.check.user": ["u"]}`)
		team.Get("/v1/usage/subjects").Has(`{"items.#": 3, "items.#.user": ["u"]}`)
	})
}

func TestLongTokensAreLimitedAndLoggedApart(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	key := team.KeyOn(`{"rules": [{"name": "r", "by": ["user"], "limit": 1, "period": "1h"}]}`)
	token := strings.Repeat("t", 8191)
	for _, user := range []string{token + "1", token + "2", token[:500] + "1", token[:500] + "2"} {
		assert.Equal(t, 1, key.Passes(2, `{"user": "`+user+`"}`))
	}
	subjects := map[string]bool{}
	for _, subject := range team.Get("/v1/usage/subjects").At("items.#.subject").Array() {
		subjects[subject.Str] = true
	}
	assert.Len(t, subjects, 4)

	logged := team.Get("/v1/decisions?result=rejected&user=" + token + "1").Has(`{"items.#.altered": [true]}`).Text("items.0.check.user")
	assert.Less(t, len(logged), 256)
	key.Check(`{"user": "` + logged + `"}`).Is(429)
}

func TestFoldedSubjectStillNamesItsUserAndAddress(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	key := team.KeyOn(`{"rules": [{"name": "r", "by": ["user", "ip"], "fold": true, "limit": 0, "period": "1h"}]}`)
	key.Check(`{"user": "Ann", "ip": "203.0.113.7"}`).Is(429)
	team.Get("/v1/usage/subjects").Has(`{"items.0.subject": "user=ann ip=203.0.113.7", "items.0.user": "Ann", "items.0.ip": "203.0.113.7"}`)
}

func TestTwoNodesAddUpAndACleanStopLosesNothing(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Shared)
	other, team := api.Another(t), api.SignUp(t)
	key := team.KeyOn(onePerUser)
	key.Passes(3, `{"user": "u"}`)
	key.Via(other).Passes(4, `{"user": "u"}`)
	apitest.Eventually(t, "the other node's rejections show", func() bool {
		return team.Get("/v1/usage/subjects").At("items.0.rejected").Int() == 6
	})
	key.Via(other).Check(`{"user": "u"}`).Is(429)
	require.NoError(t, other.Node.Close())
	team.Get("/v1/usage/subjects").Has(`{"items.#.rejected": [7]}`)
	team.Get("/v1/decisions").Has(`{"items.#": 8}`)
}

func TestTheSettingSwitchesItOff(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		key := team.KeyOn(onePerUser)
		key.Passes(2, `{"user": "u"}`)
		team.Get("/v1/decisions").Has(`{"items.#": 2, "retention": "7d"}`)

		api.Config.SubjectRetention = " Off"
		api.Restart(t)
		key.Passes(2, `{"user": "u"}`)
		team.Get("/v1/decisions").Has(`{"items": [], "retention": "0s"}`)
		team.Get("/v1/usage/subjects").Has(`{"items": [], "retention": "0s"}`)
	}, retention("7d"))
}

func TestAWrongRetentionNamesTheSetting(t *testing.T) {
	t.Parallel()
	for _, text := range []string{"7", "-1h", "10s", "forever"} {
		config := apitest.Configure(t, retention(text))
		config.Logger = quiet
		_, err := node.Start(t.Context(), config)
		assert.ErrorContains(t, err, "HEADGATE_SUBJECT_RETENTION", text)
	}
	apitest.Start(t, retention("0")).SignUp(t).Get("/v1/decisions").Has(`{"retention": "0s"}`)
}
