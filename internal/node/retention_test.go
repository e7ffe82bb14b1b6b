package node_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
)

func TestTheOldestHistoryGoesAndNoNumberIsUsedTwice(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team, other := api.SignUp(t), api.SignUp(t)
		other.PutPlan("p", twoAnHour)
		other.PutPlan("p", `{"rules": []}`)
		team.PutPlan("gone", twoAnHour)
		team.Delete("/v1/plans/gone").Is(204)
		team.PutPlan("steady", twoAnHour)
		for limit := range 6 {
			team.PutPlan("p", fmt.Sprintf(`{"rules": [{"name": "r", "limit": %d, "period": "1h"}]}`, limit))
		}
		team.Get("/v1/plans/p/versions").Has(`{"items.#.version": [6, 5, 4]}`)
		team.Get("/v1/plans/steady").Is(200)
		team.Post("/v1/plans/gone/rollback", `{"version": 1}`).Fails(404, "version 1")
		team.Put("/v1/plans/gone", twoAnHour).Is(201).Has(`{"version": 2}`)
		other.Get("/v1/plans/p/versions").Has(`{"items.#": 2}`)
	}, apitest.Setting(func(s *node.Settings) { s.TenantHistoryBytes = 8 << 10 }))
}

func TestRevokedKeysOwnersAndTheAuditLogAreBounded(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		live := team.KeyOn(twoAnHour)
		for i := range 6 {
			team.Delete("/v1/keys/" + team.NewKey(fmt.Sprintf(`{"name": "k%d", "plan": "p"}`, i)).ID).Is(204)
		}
		team.Get("/v1/keys?revoked=true").Has(`{"items.#.name": ["k5", "k4", "k3"]}`)
		live.Check(`{}`).Is(200)

		team.Put("/v1/owners/a", `{}`).Is(201)
		team.Put("/v1/owners/b", `{}`).Is(201)
		meetsCeiling(team.Put("/v1/owners/c", `{}`), "KEYS")
		team.Put("/v1/owners/b", `{"anchor_day": 2}`).Is(200)
		team.Delete("/v1/owners/a").Is(204)
		team.Put("/v1/owners/c", `{}`).Is(201)
		team.Get("/v1/audit").Has(`{"items.#.target": ["c", "a", "b"]}`)
	}, apitest.Setting(func(s *node.Settings) { s.TenantKeys, s.TenantAuditEntries = 2, 3 }))
}

func TestATenantHasAtMostAThousandTokens(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t)
	team := api.SignUp(t)
	team.Post("/v1/tokens", `{"name": "first", "access": "read"}`).Is(201)
	require.NoError(t, api.Database(t).Write(t.Context(), func(tx *gorm.DB) error {
		return tx.Exec(`WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
			INSERT INTO tokens (id, tenant_id, name, access, secret_hash, hint, created_by, created_at, last_used_at) SELECT id || i, tenant_id, name, access, secret_hash || i, hint, created_by, created_at, NULL FROM tokens, n`).Error
	}))
	team.Post("/v1/tokens", `{"name": "one more", "access": "read"}`).Fails(409, "at most 1000 tokens")
}
