package httpapi_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/apitest"
)

// A timeline is a plan and checks at given times with their right answers. Its source credits the figures.
type timeline struct {
	Name  string
	Start time.Time
	Plan  json.RawMessage
	Steps []step
}

type step struct {
	AtMs   int64 `json:"at_ms"`
	Check  map[string]any
	Times  int
	Expect map[string]any
}

func timelines(t *testing.T) (all []timeline) {
	for _, file := range []string{"testdata/core.json", "testdata/rules.json", "testdata/schedules.json"} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var some []timeline
		require.NoError(t, json.Unmarshal(text, &some))
		all = append(all, some...)
	}
	return all
}

func (l timeline) at(s step) time.Time {
	return cmp.Or(l.Start, apitest.NewClock().Now()).Add(time.Duration(s.AtMs) * time.Millisecond)
}

func (s step) verify(t *testing.T, decision gjson.Result) {
	for field, want := range s.Expect {
		if strings.HasSuffix(field, "_ms") {
			assert.InDelta(t, want, decision.Get(field).Float(), 1, "%s at %d ms: %s", field, s.AtMs, decision)
		} else {
			assert.Equal(t, want, decision.Get(field).Value(), "%s at %d ms: %s", field, s.AtMs, decision)
		}
	}
}

func encode(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	require.NoError(t, err)
	return string(text)
}

func TestTimelinesLive(t *testing.T) {
	apitest.OnBothWithClock(t, func(t *testing.T, api *apitest.API, clock *apitest.Clock) {
		team := api.SignUp(t)
		for _, line := range timelines(t) {
			clock.Set(apitest.NewClock().Now())
			key := team.KeyOn(string(line.Plan))
			t.Run(line.Name, func(t *testing.T) {
				for _, s := range line.Steps {
					clock.Set(line.at(s))
					for checks := range slices.Chunk(slices.Repeat([]any{s.Check}, max(s.Times, 1)), 1000) {
						answer := api.As(t, key.Token).Post("/v1/check/batch", encode(t, map[string]any{"checks": checks})).Is(200)
						require.Len(t, answer.At("decisions").Array(), len(checks))
						for _, decision := range answer.At("decisions").Array() {
							s.verify(t, decision)
						}
					}
				}
			})
		}
	})
}

func TestTimelinesSimulated(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	for _, line := range timelines(t) {
		var checks []map[string]any
		var steps []step
		for _, s := range line.Steps {
			check := map[string]any{"at": line.at(s)}
			for field, value := range s.Check {
				check[field] = value
			}
			checks = append(checks, slices.Repeat([]map[string]any{check}, max(s.Times, 1))...)
			steps = append(steps, slices.Repeat([]step{s}, max(s.Times, 1))...)
		}
		decisions := team.Post("/v1/simulate", fmt.Sprintf(`{"plan": %s, "checks": %s}`, line.Plan, encode(t, checks))).Is(200).At("decisions").Array()
		require.Len(t, decisions, len(steps), line.Name)
		for i, s := range steps {
			s.verify(t, decisions[i])
		}
	}
	team.Get("/v1/plans").Has(`{"items.#": 0}`)
}
