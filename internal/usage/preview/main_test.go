package preview_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const noLimits = `{"rules": []}`

func askForPreview(team *apitest.Team, draft string) *apitest.Response {
	team.T.Helper()
	return team.Post("/v1/plans/p/preview", `{"plan": `+draft+`}`).Is(200)
}

// previewOf waits until the other nodes have saved their part of the checks.
func previewOf(team *apitest.Team, draft string, checks int) (answer *apitest.Response) {
	team.T.Helper()
	apitest.Eventually(team.T, fmt.Sprint(checks, " checks are in the preview"), func() bool {
		answer = askForPreview(team, draft)
		return answer.At("span.checks").Int() == int64(checks)
	})
	return answer
}

// sendBatch returns how many checks were rejected.
func sendBatch(key *apitest.Caller, size int, check func(i int) string) int {
	key.T.Helper()
	checks := make([]string, size)
	for i := range checks {
		checks[i] = check(i)
	}
	answer := key.Post("/v1/check/batch", `{"checks": [`+strings.Join(checks, ",")+`]}`).Is(200)
	return len(answer.At("decisions.#(allowed==false)#").Array())
}

// secondNode is the first again in embedded mode, which has only one.
func secondNode(t *testing.T, api *apitest.API) *apitest.API {
	if api.Config.DatabaseURL == "" {
		return api
	}
	return api.Another(t)
}

func databaseOf(t *testing.T, api *apitest.API) *database.DB {
	open, place := database.OpenSQLite, api.Config.DataDir
	if api.Config.DatabaseURL != "" {
		open, place = database.OpenPostgres, api.Config.DatabaseURL
	}
	db, err := open(t.Context(), place, slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func number(t *testing.T, db *database.DB, query string) (n int64) {
	require.NoError(t, db.Read(t.Context(), func(tx *gorm.DB) error { return tx.Raw(query).Scan(&n).Error }))
	return n
}
