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
	at := func(seconds int) string {
		return `"` + clock.Now().Add(time.Duration(seconds)*time.Second).Format(time.RFC3339Nano) + `"`
	}
	draft := `{"deny": [{"time": {"from": ` + at(3) + `, "until": ` + at(5) + `}}], "allow": [{"time": {"from": ` + at(9) + `}}],
		"rules": [{"name": "closed", "match": {"time": {"from": ` + at(6) + `}}, "limit": 0, "period": "1s"}]}`
	for range 10 {
		key.Check(`{}`).Is(200)
		clock.Advance(time.Second)
	}
	previewOf(team, draft, 10).Has(`{"current.rejected": 0, "draft.rejected": 5}`)
}

func TestGatesAreNotJudgedButBansAre(t *testing.T) {
	t.Parallel()
	clock := apitest.NewClock()
	team := apitest.Start(t, clock.Drive).SignUp(t)
	key := team.KeyOn(noLimits)
	for range 10 {
		key.Check(`{"user": 1}`).Is(200)
		clock.Advance(time.Second)
	}
	previewOf(team, `{"rules": [{"name": "circuit", "algorithm": "breaker", "period": "1s"}, {"name": "room", "algorithm": "waiting_room", "limit": 1},
		{"name": "rate", "algorithm": "fixed_window", "limit": 1, "period": "2s", "ban": {"for": ["1h"]}}]}`, 10).
		Has(`{"rules.#.draft.judged": [false, false, true], "draft.rejected": 9}`)
}
