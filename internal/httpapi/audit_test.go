package httpapi_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/httpapi"
)

func TestAuditLog(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		key := team.KeyOn(tenAnHour)
		member, path := addMember(team, "editor", "member@example.com")
		secret := member.Post("/v1/keys/"+key.ID+"/rotate", `{}`).Is(200).Text("secret")
		member.Put("/v1/plans/p", `{}`).Is(400)
		team.Delete(path).Is(204)

		log := team.Get("/v1/audit").Has(`{
			"items.#.action": ["member.removed", "key.rotated", "member.joined", "invitation.created", "key.created", "plan.saved"],
			"items.0.details.email": "member@example.com", "items.1.actor": "member@example.com", "items.1.target": "` + key.ID + `",
			"items.4.target": "` + key.ID + `", "items.5.target": "p", "items.5.details": {"version": "1"}}`)
		assert.NotContains(t, log.Body, secret[:12])
		team.Get("/v1/audit?search=ROTATED").Has(`{"items.#": 1}`)
	})
}

func TestTheAuditLogNamesWhatIsGone(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	channel := team.Post("/v1/channels", `{"name": "on-call", "type": "slack", "url": "https://hooks.example.com/a"}`).Text("id")
	team.Post("/v1/alerts", `{"name": "a", "channels": ["`+channel+`"]}`).Is(201)
	team.Delete("/v1/channels/" + channel).Is(204)
	team.Delete("/v1/tokens/" + team.Post("/v1/tokens", `{"name": "ci", "access": "read"}`).Text("id")).Is(204)
	team.Get("/v1/audit").Has(`{"items.#.details.name": ["ci", "ci", "on-call", "a", "on-call"], "items.3.details.channels": "[\"on-call\"]"}`)
}

func TestEveryChangeIsAudited(t *testing.T) {
	t.Parallel()
	unaudited := regexp.MustCompile(`/(logout|test|tenant/delete)$`)
	for _, r := range routes() {
		if r.takes("Management") && r.method != http.MethodGet && !onlyReads.MatchString(r.path) && !unaudited.MatchString(r.path) {
			assert.Contains(t, httpapi.AuditActions, r.method+" "+pathParameter.ReplaceAllString(r.path, ":$1"))
		}
	}
}

type change struct{ action, method, path, body string }

// statusFor does without apitest's caller, which takes any 500 for a failure of the test.
func (c change) statusFor(team *apitest.Team) int {
	request, err := http.NewRequestWithContext(team.T.Context(), c.method, team.API.URL+c.path, strings.NewReader(c.body))
	require.NoError(team.T, err)
	request.Header.Set("Authorization", "Bearer "+team.Token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(team.T, err)
	defer response.Body.Close()
	return response.StatusCode
}

// everyChange is in an order in which each can be made, on a team with its belongings.
func everyChange(team *apitest.Team) []change {
	_, ids := belongings(team)
	_, member := addMember(team, "editor", "member@example.com")
	one := func(collection string) string { return "/v1/" + collection + "/" + ids[collection] }
	return []change{
		{"plan.saved", "PUT", one("plans"), noLimitPlan},
		{"plan.rolled_back", "POST", one("plans") + "/rollback", `{"version": 1}`},
		{"counters.reset", "POST", one("keys") + "/counters/reset", `{}`},
		{"key.updated", "PATCH", one("keys"), `{"name": "other"}`},
		{"key.rotated", "POST", one("keys") + "/rotate", `{}`},
		{"key.revoked", "DELETE", one("keys"), ""},
		{"key.created", "POST", "/v1/keys", `{"name": "new", "plan": "trap"}`},
		{"owner.saved", "PUT", one("owners"), `{"anchor_day": 4}`},
		{"owner.saved", "PATCH", one("owners"), `{"anchor_day": 5}`},
		{"grant.created", "POST", one("owners") + "/grants", `{"rule": "private", "amount": 7}`},
		{"grant.voided", "DELETE", one("owners") + "/grants/" + ids["grants"], ""},
		{"owner.deleted", "DELETE", one("owners"), ""},
		{"plan.deleted", "DELETE", one("plans"), ""},
		{"ban.lifted", "DELETE", one("bans"), ""},
		{"channel.created", "POST", "/v1/channels", `{"name": "new", "type": "webhook", "url": "http://localhost:1/new"}`},
		{"channel.updated", "PATCH", one("channels"), `{"name": "other"}`},
		{"channel.deleted", "DELETE", one("channels"), ""},
		{"alert.created", "POST", "/v1/alerts", `{"name": "new"}`},
		{"alert.updated", "PATCH", one("alerts"), `{"name": "other"}`},
		{"alert.deleted", "DELETE", one("alerts"), ""},
		{"token.created", "POST", "/v1/tokens", `{"name": "new", "access": "read"}`},
		{"token.revoked", "DELETE", one("tokens"), ""},
		{"invitation.created", "POST", "/v1/invitations", `{"role": "viewer"}`},
		{"invitation.withdrawn", "DELETE", one("invitations"), ""},
		{"member.role_changed", "PATCH", member, `{"role": "viewer"}`},
		{"member.removed", "DELETE", member, ""},
	}
}

// allThatShows has the lists in which any of everyChange would be seen.
func allThatShows(team *apitest.Team) (lists []string) {
	for _, list := range []string{"plans", "keys", "owners", "owners/private/grants", "bans", "channels", "alerts", "tokens", "invitations", "members"} {
		lists = append(lists, team.Get("/v1/"+list).Is(200).At("items.#.[id,name,owner,version,hint,anchor_day,voided_at,role]").Raw)
	}
	return lists
}

func TestAChangeAndItsAuditEntryAreOneTransaction(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team, db := api.SignUp(t), api.Database(t)
		rename := func(from, to string) {
			require.NoError(t, db.Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec("ALTER TABLE " + from + " RENAME TO " + to).Error }))
		}
		for _, c := range everyChange(team) {
			before := allThatShows(team)
			rename("audit_entries", "elsewhere")
			assert.Equal(t, http.StatusInternalServerError, c.statusFor(team), c.action)
			assert.Equal(t, before, allThatShows(team), "%s was done without its entry", c.action)

			rename("elsewhere", "audit_entries")
			assert.Less(t, c.statusFor(team), 300, c.action)
			team.Get("/v1/audit?limit=1").Has(`{"items.0.action": "` + c.action + `"}`)
		}
	})
}
