package docstest_test

import (
	"net/http"
	"testing"

	"github.com/headgate-quota/headgate/internal/apitest"
)

// examples are the plans of one page, on a server whose clock stands still.
type examples struct {
	*apitest.Team
	*apitest.Clock
}

func examplesOf(t *testing.T, path string) examples {
	t.Helper()
	clock := apitest.NewClock()
	team := apitest.Start(t, apitest.Embedded, clock.Drive).SignUp(t)
	applyYAML(t, team, readPage(t, path))
	return examples{team, clock}
}

// key returns a key with fresh counters.
func (e examples) key(plan string) *apitest.Key {
	return e.NewKey(`{"name": "k", "plan": "` + plan + `", "reports_load": true}`)
}

// waits sends a check some times at once, and gives the wait_ms of those that were allowed.
func waits(key *apitest.Key, times int, check string) (ms []int64) {
	for range times {
		if answer := key.Check(check); answer.Status == http.StatusOK {
			ms = append(ms, answer.At("wait_ms").Int())
		}
	}
	return ms
}
