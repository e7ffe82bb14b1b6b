package preview_test

import (
	"testing"
	"time"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestSchedulesGoByEachRecordedChecksTime(t *testing.T) {
	t.Parallel()
	clock := apitest.NewClock()
	team := apitest.Start(t, clock.Drive).SignUp(t)
	key := team.KeyOn(noLimits)
	at := func(seconds time.Duration) string {
		return `"` + clock.Now().Add(seconds*time.Second).Format(time.RFC3339Nano) + `"`
	}
	draft := `{"deny": [{"time": {"from": ` + at(3) + `, "until": ` + at(5) + `}}], "allow": [{"time": {"from": ` + at(9) + `}}],
		"rules": [{"name": "closed", "match": {"time": {"from": ` + at(6) + `}}, "limit": 0, "period": "1s"}]}`
	for range 10 {
		key.Check(`{}`).Is(200)
		clock.Advance(time.Second)
	}
	previewOf(team, draft, 10).Has(`{"current.rejected": 0, "draft.rejected": 5}`)
}
