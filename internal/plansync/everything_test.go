package plansync_test

import (
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/plansync"
)

const (
	// No test makes a channel send.
	hookURL    = "https://me:hunter2@hooks.invalid/hunter2"
	signingKey = "whsec_hunter2AAAAAAAAAAAAAAAAAAAAAAAAA"
	routingKey = "hunter2aaaaaaaaaaaaaaaaaaaaaaaaa"
	oneRule    = `{"rules": [{"name": "r", "limit": 1, "period": "1s", "message": "${HOME}"}]}`
)

var oddOwners = []string{"acme", "Acme", ".", "..", "../plans/free", "a/b", "a%2Fb", "a+b", "a b", "007", "null", "${HOME}", "#x: y?", "客户"}

// furnished has some of everything, and the variables for its secrets.
func furnished(t *testing.T, team *apitest.Team) *repository {
	team.PutPlan("free", oneRule)
	for _, name := range oddOwners {
		team.Put("/v1/owners/"+strings.NewReplacer("+", "%20", ".", "%2E").Replace(url.QueryEscape(name)),
			`{"plan": "free", "limits": {"r": {"limit": 5}}, "meta": {"z": [1.10, "1e400", null, true, "no"], "a": {"id": 12345678901234567890123}}}`).Is(201)
	}
	hook := team.Post("/v1/channels", `{"name": "on-call", "type": "webhook", "url": "`+hookURL+`", "secret": "`+signingKey+`"}`).Is(201).Text("id")
	team.Post("/v1/channels", `{"name": "pager", "type": "pagerduty", "routing_key": "`+routingKey+`"}`).Is(201)
	team.Post("/v1/alerts", `{"name": "rejects", "threshold": 0, "min_checks": 0, "hold": "1m", "plan": "free", "rule": "r", "channels": ["`+hook+`"]}`).Is(201)
	team.Post("/v1/alerts", `{"name": "balance", "type": "quota", "on": "balance", "below": 5, "channels": []}`).Is(201)
	r := newRepository(t, team)
	r.env = map[string]string{
		"HEADGATE_CHANNEL_ON_CALL_URL": hookURL + "\n", "HEADGATE_CHANNEL_ON_CALL_SECRET": signingKey, "HEADGATE_CHANNEL_PAGER_ROUTING_KEY": routingKey,
	}
	return r
}

func TestAnExportRebuildsATeam(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		original := furnished(t, api.SignUp(t)).export()
		assert.Equal(t, "20 unchanged\n", original.apply(plain))

		rebuilt := original.aimedAt(api.SignUp(t))
		assert.Contains(t, rebuilt.apply(prune), "19 created, 1 unchanged\n")
		assert.Equal(t, "20 unchanged\n", rebuilt.apply(check))
		var owners []string
		for _, owner := range rebuilt.team.Get("/v1/owners").At("items.#.owner").Array() {
			owners = append(owners, owner.String())
		}
		assert.ElementsMatch(t, oddOwners, owners)
		assert.Contains(t, rebuilt.team.Get("/v1/owners/acme").Body, `{"a":{"id":12345678901234567890123},"z":[1.10,"1e400",null,true,"no"]}`)
		rebuilt.team.Get("/v1/plans/free").Has(`{"rules.0.message": "${HOME}"}`)

		rebuilt.export()
		for _, name := range []string{"plans/free.yaml", "owners.yaml", "channels.yaml", "alerts.yaml"} {
			assert.Equal(t, original.text(name), rebuilt.text(name))
			assert.NotRegexp(t, "hunter2|hooks.invalid|chn_", original.text(name))
		}
		assert.Contains(t, rebuilt.write("owners.yaml", "[]").apply(prune), "14 deleted")
	})
}

func TestSecretsComeFromTheEnvironmentAndAreNeverPrinted(t *testing.T) {
	r := furnished(t, signUp(t)).export()
	r.env["HEADGATE_CHANNEL_ON_CALL_URL"] = "https://hooks.invalid/hunter2/new"
	out, err := r.try(check)
	require.ErrorIs(t, err, plansync.ErrDrift)
	assert.Contains(t, out, "-url: (secret)\n+url: (a new secret)\n")
	assert.NotContains(t, out+r.apply(plain), "hunter2")
	assert.Contains(t, r.team.Get("/v1/channels").Body, "/hunter2/new")

	r.env["HEADGATE_CHANNEL_ON_CALL_URL"] = "hunter2"
	_, err = r.try(plain)
	require.ErrorContains(t, err, "channels.yaml:5: url must be a whole URL")
	assert.NotContains(t, err.Error(), "hunter2")

	clear(r.env)
	r.client = clientWith(t, r.team, "read")
	assert.Contains(t, r.apply(check), `the url of channel "on-call" was not compared, since HEADGATE_CHANNEL_ON_CALL_URL is not set`)
	r.client = clientWith(t, r.team, "write")
	r.write("new.yaml", "{name: new, rules: []}").refuses(plain, "routing_key needs the environment variable HEADGATE_CHANNEL_PAGER_ROUTING_KEY")
}

func TestEveryTypeOfChannelExportsWithoutDrift(t *testing.T) {
	r := newRepository(t, signUp(t))
	names := []string{"on-call", "On call", "on_call", "值班", "告警", "on call"}
	for i, kind := range []string{"webhook", "slack", "discord", "dingtalk", "feishu", "wecom"} {
		r.team.Post("/v1/channels", `{"name": "`+names[i]+`", "type": "`+kind+`", "url": "`+hookURL+`"}`).Is(201)
	}
	variables := map[string]bool{}
	for word := range strings.FieldsSeq(r.export().apply(check)) {
		if strings.HasSuffix(word, "_URL") {
			variables[word] = true
		}
	}
	assert.Len(t, variables, len(names))
}

func TestAMuteIsNoDriftAndOutlastsAnEdit(t *testing.T) {
	r := newRepository(t, signUp(t)).export()
	alert, until := "/v1/alerts/"+r.team.Get("/v1/alerts").Text("items.0.id"), time.Now().Add(time.Hour).Format(time.RFC3339)
	r.team.Patch(alert, `{"muted_until": "`+until+`"}`).Is(200)
	r.apply(check)
	r.write("alerts.yaml", "{kind: alert, name: High reject rate, window: 300s}").apply(check)
	r.write("alerts.yaml", "{kind: alert, name: High reject rate, hold: 1m}").apply(plain)
	r.team.Get(alert).Has(`{"state": "muted", "hold": "1m"}`)
	r.write("alerts.yaml", "{kind: alert, name: High reject rate}").apply(plain)
	assert.NotContains(t, r.team.Get(alert).Body, `"hold"`)
}

func TestAnAlertNamesItsKey(t *testing.T) {
	withKeys := func() (*apitest.Team, string) {
		team := signUp(t)
		team.PutPlan("free", oneRule)
		team.NewKey(`{"name": "live", "plan": "free", "owner": "a"}`)
		return team, team.NewKey(`{"name": "live", "plan": "free", "owner": "b"}`).ID
	}
	team, key := withKeys()
	team.Post("/v1/alerts", `{"name": "watch", "key": "`+key+`"}`).Is(201)
	r := newRepository(t, team).export()
	assert.Contains(t, r.text("alerts.yaml"), "key: live\n  key_owner: b\n")
	r.apply(check)

	other, itsKey := withKeys()
	r.aimedAt(other).write("alerts.yaml", "{kind: alert, name: x, key: live}").refuses(plain, `the server has 2 keys named "live"`)
	r.aimedAt(other).apply(plain)
	assert.Equal(t, itsKey, other.Get("/v1/alerts").Text(`items.#(name=="watch").key`))
	r.aimedAt(signUp(t)).refuses(plain, `the server has no key named "live" of the owner "b"`)

	team.NewKey(`{"name": "live", "plan": "free", "owner": "b"}`)
	require.ErrorContains(t, r.client.ExportAll(t.Context(), r.dir, false, io.Discard), `is named "live" too`)
	team.Delete("/v1/keys/" + key).Is(204)
	assert.Contains(t, r.export().apply(check), "which was revoked")
}

func TestNamesThatRepeatAreAnError(t *testing.T) {
	r := furnished(t, signUp(t)).export()
	r.team.Post("/v1/alerts", `{"name": "rejects"}`).Is(201)
	r.team.Post("/v1/channels", `{"name": "on-call", "type": "slack", "url": "`+hookURL+`"}`).Is(201)
	empty := t.TempDir()
	err := r.client.ExportAll(t.Context(), empty, false, io.Discard)
	for _, want := range []string{`the server has 2 alerts named "rejects"`, `the server has 2 channels named "on-call"`} {
		require.ErrorContains(t, err, want)
		r.refuses(prune, want)
	}
	assert.NoDirExists(t, filepath.Join(empty, "plans"))
}

func TestWhatCannotWorkStopsBeforeTheFirstChange(t *testing.T) {
	r := newRepository(t, furnished(t, signUp(t)).team).write("a.yaml", "{name: new, rules: []}")
	for text, want := range map[string]string{
		"{kind: owner, name: o, plan: gone}":                     `b.yaml:1: there is no plan "gone"`,
		"{kind: alert, name: x, channels: [gone]}":               `there is no channel "gone"`,
		"{kind: alert, name: x, plan: new, rule: r}":             `there is no rule "r" in plan new`,
		"{kind: alert, name: x, type: quota, rule: r}":           `there is no rule "r" in any plan that a quota alert can watch`,
		"{kind: alert, name: rejects, type: breaker}":            "is of type reject_rate, which cannot be changed",
		"{kind: channel, name: pager, type: slack, url: '${U}'}": "is of type pagerduty, which cannot be changed",
		"{kind: channel, name: m, type: email, to: [a@b.test]}":  "this server sends no mail",
	} {
		r.write("b.yaml", text).refuses(plain, want)
	}
	r.write("b.yaml", "{kind: owner, name: o, plan: free}").refuses(prune, `plan "free" is not in the files, so --prune would delete it`)
	assert.Regexp(t, `^plan "new": created \(version 1\)\nalert "x": created\n`, r.write("b.yaml", "{kind: alert, name: x, rule: r, channels: [pager]}").apply(plain))
}

func TestAFailureHalfwaySaysWhatWasDone(t *testing.T) {
	r := newRepository(t, signUp(t)).write("all.yaml", `
- {kind: alert, name: last}
- {name: first, deny: [{user: [a]}], rules: []}
- {name: second, handoff: true, rules: []}`)
	out, err := r.try(plain)
	require.ErrorContains(t, err, `all.yaml:4: saving plan "second": handoff needs Kafka`)
	assert.Contains(t, out, "plan \"first\": created (version 1)\nplan \"second\": failed\nalert \"last\": not created\n")
	r.write("all.yaml", "{name: first, rules: []}").apply(plain)
}

func TestOwnersWarningsAreShown(t *testing.T) {
	r := newRepository(t, signUp(t)).write("all.yaml", "{name: free, rules: []}\n---\n{kind: owner, name: o, plan: free, limits: {typo: {limit: 1}}}")
	assert.Regexp(t, `owner "o": created\n  warning: .*all.yaml:3: .*typo`, r.apply(plain))
}

func TestPruneListsAndThenDeletes(t *testing.T) {
	r := furnished(t, signUp(t))
	r.team.PutPlan("spare", oneRule)
	r.export().write("alerts.yaml", "# none\n").write("channels.yaml", "[]")
	require.NoError(t, os.Remove(filepath.Join(r.dir, "plans", "spare.yaml")))
	assert.Contains(t, r.apply(check), `plans that only the server has, which are no drift without --prune: "spare"`)
	out, err := r.try(plansync.Options{Check: true, Prune: true})
	require.ErrorIs(t, err, plansync.ErrDrift)
	assert.NotContains(t, out, "hunter2")

	key := r.team.NewKey(`{"name": "k", "plan": "spare"}`)
	r.refuses(prune, `cannot delete plan "spare", which has live keys`)
	r.team.Delete("/v1/keys/" + key.ID).Is(204)
	assert.Regexp(t, `^(.*: will be deleted\n){6}(alert .*: deleted\n){3}(channel .*: deleted\n){2}plan "spare": deleted\n6 deleted, 15 unchanged\n$`, r.apply(prune))
}

func TestPruneLeavesKindsThatTheFilesDoNotCover(t *testing.T) {
	r := newRepository(t, signUp(t))
	r.team.Put("/v1/owners/acme", `{"anchor_day": 3}`).Is(201)
	r.refuses(prune, "the folder has nothing to apply")
	assert.Contains(t, r.write("free.yaml", "{name: free, rules: []}").apply(prune), `the files have no owner at all, so these stay unless you add --all-kinds: "acme"`)
	assert.Contains(t, r.apply(plansync.Options{Prune: true, AllKinds: true}), "2 deleted")
}

func TestAnExportReplacesOnlyItsOwnFiles(t *testing.T) {
	r := newRepository(t, signUp(t)).write("owners.yaml", "{kind: owner, name: mine}")
	r.team.PutPlan("old", oneRule)
	require.ErrorContains(t, r.client.ExportAll(t.Context(), r.dir, false, io.Discard), `has files that no export wrote: "owners.yaml"`)
	require.NoError(t, r.client.ExportAll(t.Context(), r.dir, true, io.Discard))

	r.team.Delete("/v1/plans/old").Is(204)
	r.write("plans/draft.yaml", "name: draft").export()
	assert.NoFileExists(t, filepath.Join(r.dir, "plans", "old.yaml"))
	assert.FileExists(t, filepath.Join(r.dir, "plans", "draft.yaml"))
}
