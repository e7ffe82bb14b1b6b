package node_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

// These tests have more rows than a distant database could be sent one statement each for, in the time of one call.

// runSQL runs statements in one transaction, on a connection that no link delays.
func runSQL(t *testing.T, api *apitest.API, link *apitest.DatabaseLink, statements ...string) {
	direct := &apitest.API{Config: api.Config}
	link.Bypass(t, &direct.Config)
	require.NoError(t, direct.Database(t).Write(t.Context(), func(tx *gorm.DB) error { return tx.Exec(strings.Join(statements, ";")).Error }))
}

// copiesOfPlan adds the plans p1 to p300, as another node would, with the rules of the only plan so far.
var copiesOfPlan = []string{
	"UPDATE catalog_revision SET revision = revision + 1",
	`INSERT INTO plan_versions (tenant_id, name, version, rule_count, restored_from, author, created_at, spec)
		SELECT tenant_id, name || i, version, rule_count, restored_from, author, created_at, spec FROM plan_versions, generate_series(1, 300) i WHERE name = 'p'`,
	"INSERT INTO plans (tenant_id, name, version, falls) SELECT tenant_id, name || i, version, falls FROM plans, generate_series(1, 300) i WHERE name = 'p'",
	"INSERT INTO catalog_changes (revision, tenant_id, kind, name) SELECT revision, tenant_id, 'plan', name FROM plans, catalog_revision",
}

func TestANodeCatchesUpOnManyPlansFromADistantDatabase(t *testing.T) {
	t.Parallel()
	var link apitest.DatabaseLink
	api := apitest.Start(t, link.Shared)
	team := api.SignUp(t)
	key := team.KeyOn(twoAnHour)
	link.Delay(apitest.FarAway)
	runSQL(t, api, &link, append(copiesOfPlan, "UPDATE api_keys SET plan = 'p300'",
		"INSERT INTO catalog_changes (revision, tenant_id, kind, name) SELECT revision, tenant_id, 'key', id FROM api_keys, catalog_revision")...)
	apitest.Eventually(t, "the key is on its new plan", func() bool { return key.Check(`{"dry_run": true}`).Text("plan") == "p300" })
	require.Equal(t, 2, key.Passes(3, `{"user": "ann"}`))
}

func TestAFullBatchOfApplyNotesIsSavedToADistantDatabase(t *testing.T) {
	t.Parallel()
	var link apitest.DatabaseLink
	api := apitest.Start(t, link.Shared)
	team := api.SignUp(t)
	team.PutPlan("p", twoAnHour)
	runSQL(t, api, &link, copiesOfPlan...)
	var notes []string
	for i := range 100 {
		notes = append(notes, fmt.Sprintf(`{"name": "p%d", "added": "1"}`, i+1))
	}
	link.Delay(apitest.FarAway)
	team.Post("/v1/apply-notes?kind=plan", `{"notes": [`+strings.Join(notes, ",")+`]}`).Is(204)
	team.Get("/v1/apply-notes?kind=plan&limit=1000").Has(`{"items.#": 100}`)
}

func TestALongHistoryIsTrimmedInADistantDatabase(t *testing.T) {
	t.Parallel()
	var link apitest.DatabaseLink
	api := apitest.Start(t, link.Shared, apitest.Setting(func(s *node.Settings) { s.TenantHistoryBytes = 8 << 10 }))
	team := api.SignUp(t)
	team.PutPlan("p", twoAnHour)
	runSQL(t, api, &link, `INSERT INTO plan_versions (tenant_id, name, version, rule_count, restored_from, author, created_at, spec)
		SELECT tenant_id, name, i, rule_count, restored_from, author, created_at, spec FROM plan_versions, generate_series(2, 300) i WHERE name = 'p'`,
		"UPDATE plans SET version = 300 WHERE name = 'p'")
	link.Delay(apitest.FarAway)
	team.PutPlan("p", `{"rules": []}`)
	team.Get("/v1/plans/p/versions").Has(`{"items.#.version": [301, 300, 299]}`)
}
