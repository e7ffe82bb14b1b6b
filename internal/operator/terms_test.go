package operator_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func TestASuspendedTenantCanOnlyRead(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team, neighbour, operator := api.SignUp(t), api.SignUp(t), api.As(t, token)
		key, neighbours := team.KeyOn(anyPlan), neighbour.KeyOn(anyPlan)
		operator.Patch(pathOf(team), `{"suspended": true, "suspension_reason": "Unpaid since May"}`).Has(`{"suspended": true}`)

		key.Check(`{}`).Is(403).Has(`{"allowed": false, "reason": "disabled"}`)
		key.Post("/v1/check/batch", `{"checks": [{}]}`).Has(`{"decisions.0.reason": "disabled"}`)
		key.Post("/v1/record", `{}`).Is(403)
		neighbours.Check(`{}`).Is(200)
		team.Get("/v1/me").Has(`{"tenant.suspended": true, "tenant.suspension_reason": "Unpaid since May"}`)
		team.Get("/v1/plans/p").Is(200)
		team.Get("/v1/tokens").Is(200)
		team.Post("/v1/keys/"+key.ID+"/counters/inspect", `{}`).Is(200)
		team.Put("/v1/plans/p", anyPlan).Fails(403, "suspended", "Unpaid since May")
		team.Delete("/v1/members/mem_1").Fails(403, "suspended")
		team.Post("/v1/tenant/delete", `{"password": "`+apitest.Password+`"}`).Fails(403, "suspended")

		api.Restart(t)
		team.Caller, operator = team.Via(api), api.As(t, token)
		key.Via(api).Check(`{}`).Is(403)
		operator.Patch(pathOf(team), `{"suspended": false}`).Is(200)
		key.Via(api).Check(`{}`).Is(200)
		assert.NotContains(t, team.Get("/v1/me").Body, "Unpaid")
		team.Get("/v1/audit?search=operator").Has(`{"items.#.action": ["tenant.resumed", "tenant.suspended"],
			"items.1.actor": "operator", "items.1.details": {"reason": "Unpaid since May"}}`)
	}, withToken)
}

func TestTermsReachTheOtherNodes(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Shared, withToken)
	other := api.Another(t, apitest.Setting(func(s *node.Settings) { s.OperatorToken = "" }))
	team := api.SignUp(t)
	key := team.KeyOn(anyPlan).Via(other)
	api.As(t, token).Patch(pathOf(team), `{"suspended": true, "ceilings": {"plans": 1}}`).Is(200)
	apitest.Eventually(t, "the other node refuses", func() bool { return key.Check(`{}`).Status == 403 })
	api.As(t, token).Patch(pathOf(team), `{"suspended": false}`).Is(200)
	apitest.Eventually(t, "the other node allows", func() bool { return key.Check(`{}`).Status == 200 })
	team.Via(other).Put("/v1/plans/second", anyPlan).Fails(503, "1 plans")
}

func TestSuspendingWaitsForNoTenantsReport(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.Shared, withToken)
	teams, db := []*apitest.Team{api.SignUp(t), api.SignUp(t), api.SignUp(t)}, api.Database(t)
	var reports sync.WaitGroup
	defer reports.Wait()
	require.NoError(t, db.WriteWithin(t.Context(), 2*time.Minute, func(tx *gorm.DB) error {
		require.NoError(t, tx.Exec("SET LOCAL idle_in_transaction_session_timeout = 0").Error)
		require.NoError(t, tx.Exec("LOCK TABLE decisions").Error)
		for _, team := range teams {
			reports.Go(func() { team.Get("/v1/decisions").Is(200) })
		}
		apitest.Eventually(t, "the teams hold every connection for reports", func() bool {
			var waiting int64
			err := tx.Table("pg_locks").Where("relation = 'decisions'::regclass AND mode = 'AccessShareLock' AND NOT granted").Count(&waiting).Error
			return err == nil && int(waiting) >= len(teams)
		})
		api.As(t, token).Patch(pathOf(teams[0]), `{"suspended": true}`).Has(`{"suspended": true}`)
		return nil
	}))
}

func TestEachCeilingCanBeATenantsOwn(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		operator := api.As(t, token)
		for ceilings, pass := range map[string]func(*apitest.Team, *apitest.Key) *apitest.Response{
			`{"plans": 1}`:       func(team *apitest.Team, _ *apitest.Key) *apitest.Response { return team.Put("/v1/plans/q", anyPlan) },
			`{"plan_bytes": 70}`: func(team *apitest.Team, _ *apitest.Key) *apitest.Response { return team.Put("/v1/plans/q", anyPlan) },
			`{"keys": 1}`: func(team *apitest.Team, _ *apitest.Key) *apitest.Response {
				return team.Post("/v1/keys", `{"name": "k", "plan": "p"}`)
			},
			`{"terms_bytes": 5}`: func(team *apitest.Team, key *apitest.Key) *apitest.Response {
				return team.Patch("/v1/keys/"+key.ID, `{"meta": {"tier": "gold"}}`)
			},
			`{"alerts": 1}`: func(team *apitest.Team, _ *apitest.Key) *apitest.Response {
				return team.Post("/v1/alerts", `{"name": "a"}`)
			},
			`{"checks_per_second": 1}`: func(_ *apitest.Team, key *apitest.Key) *apitest.Response {
				return key.Post("/v1/check/batch", `{"checks": [{}, {}]}`)
			},
			`{"counters": 1}`: func(_ *apitest.Team, key *apitest.Key) *apitest.Response {
				key.Check(`{"idempotency_key": "first"}`)
				return key.Check(`{"idempotency_key": "second"}`)
			},
		} {
			team := api.SignUp(t)
			key := team.KeyOn(anyPlan)
			operator.Patch(pathOf(team), `{"ceilings": `+ceilings+`}`).Is(200)
			pass(team, key).Fails(503, "operator allows your tenant")
			operator.Patch(pathOf(team), `{"ceilings": null}`).Has(`{"own_ceilings": []}`)
			assert.Less(t, pass(team, key).Status, 300, ceilings)
		}
	}, withToken)
}

func TestATenantCanBeGivenMoreThanTheSetting(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, withToken, apitest.Setting(func(s *node.Settings) { s.TenantPlans = 1 }))
	team, neighbour, operator := api.SignUp(t), api.SignUp(t), api.As(t, token)
	operator.Patch(pathOf(team), `{"ceilings": {"plans": 2, "keys": 7}}`).Is(200)
	operator.Patch(pathOf(team), `{"ceilings": {"keys": null, "alerts": 1e3}}`).Has(`{"own_ceilings": ["alerts", "plans"]}`)
	operator.Patch(pathOf(team), `{"ceilings": {"plans": 2}, "suspended": false}`).Is(200)
	team.KeyOn(anyPlan)
	team.PutPlan("second", anyPlan)
	team.PutPlan("second", `{"rules": []}`)
	neighbour.PutPlan("p", anyPlan)
	neighbour.Put("/v1/plans/second", anyPlan).Fails(503, "HEADGATE_TENANT_PLANS")

	team.Get("/v1/ceilings").Has(`{"ceilings.plans": 2, "ceilings.keys": 250000, "ceilings.alerts": 1000,
		"use.plans": 2, "use.keys": 1, "use.alerts": 1, "use.history_bytes": 4096, "use.audit_entries": 6}`)
	team.Get("/v1/audit?search=ceilings").Has(`{"items.#.details": [{"alerts": "1000", "keys": "250000"}, {"keys": "7", "plans": "2"}]}`)
}

func TestWrongTermsChangeNothing(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, withToken)
	team, operator := api.SignUp(t), api.As(t, token)
	for body, why := range map[string]string{
		`{"suspended": true, "ceilings": {"PLANS": 5}}`:    "plan_bytes",
		`{"suspended": true, "ceilings": {"plans": 0}}`:    "ceilings.plans must be from 1",
		`{"ceilings": {"counters": 1e15}}`:                 "ceilings.counters",
		`{"ceilings": {"plans": 1.5}}`:                     "whole number",
		`{"suspension_reason": "why"}`:                     "for a suspended tenant",
		`{"suspended": true, "suspension_reason": "a\nb"}`: "one line",
		`{"suspend": true}`:                                "suspend",
	} {
		operator.Patch(pathOf(team), body).Fails(400, why)
	}
	operator.Patch(pathOf(team)+"?dry_run=true", `{"suspended": true}`).Fails(400, "dry_run")
	operator.Patch(tenants+"/ten_1", `{"suspended": true}`).Fails(404)
	operator.Get(pathOf(team)).Has(`{"suspended": false, "own_ceilings": [], "use.audit_entries": 0}`)
}
