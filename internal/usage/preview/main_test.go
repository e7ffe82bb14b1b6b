package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headgate-quota/headgate/internal/apitest"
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
