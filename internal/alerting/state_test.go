package alerting

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/wire"
)

var epoch = time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)

// moment is one evaluation, and what should come of it: the state, then any event and whom it tells.
type moment struct {
	second           int
	rejected, checks int64
	recipients       []string
	want             string
}

func playOut(t *testing.T, settings Settings, moments ...moment) {
	t.Helper()
	present := status{State: OK}
	for _, m := range moments {
		next := step(&settings, present, observation{newReading(m.checks, m.rejected), epoch.Add(time.Duration(m.second) * time.Second), m.recipients})
		got := ""
		if next != nil {
			if present = next.to; next.event != "" {
				got = fmt.Sprint(" ", next.event, " ", next.notify)
			}
		}
		require.Equal(t, m.want, string(present.State)+got, "at second %d", m.second)
	}
}

var (
	usual = Settings{Condition: defaultCondition}
	a, ab = []string{"a"}, []string{"a", "b"}
)

func TestFiresOnlyAboveTheThresholdWithEnoughChecks(t *testing.T) {
	playOut(t, usual,
		moment{0, 0, 0, a, "ok"}, moment{1, 19, 19, a, "ok"}, moment{2, 5, 100, a, "ok"},
		moment{3, 2, 20, a, "firing fired [a]"}, moment{4, 50, 100, a, "firing"}, moment{5, 0, 0, a, "ok resolved [a]"})
}

func TestThresholdZeroFiresOnAnyRejection(t *testing.T) {
	playOut(t, Settings{Condition: Condition{Type: RejectRate}},
		moment{0, 0, 0, a, "ok"}, moment{1, 1, 1000, a, "firing fired [a]"}, moment{2, 0, 1000, a, "ok resolved [a]"})
}

func TestHoldMustBeUnbroken(t *testing.T) {
	held := usual
	held.Hold = wire.Duration(time.Minute)
	playOut(t, held,
		moment{0, 9, 100, a, "pending"}, moment{59, 9, 100, a, "pending"}, moment{60, 5, 100, a, "ok"},
		moment{61, 9, 100, a, "pending"}, moment{120, 9, 100, a, "pending"}, moment{121, 9, 100, a, "firing fired [a]"})
}

func TestResolvesClearlyBelowOrAfterUnbrokenCalm(t *testing.T) {
	playOut(t, usual,
		moment{0, 6, 100, a, "firing fired [a]"}, moment{1, 4, 100, a, "firing"}, moment{300, 6, 100, a, "firing"},
		moment{301, 4, 100, a, "firing"}, moment{600, 3, 100, a, "firing"}, moment{601, 4, 100, a, "ok resolved [a]"},
		moment{602, 6, 100, a, "firing fired [a]"}, moment{603, 25, 1000, a, "ok resolved [a]"})
}

func TestARateThatHoversAtTheThresholdIsOneIncident(t *testing.T) {
	random, present, events := rand.New(rand.NewPCG(1, 2)), status{State: OK}, []EventType{}
	for round := range 5000 {
		seen := observation{newReading(1000, 40+random.Int64N(21)), epoch.Add(time.Duration(round) * roundInterval), a}
		if next := step(&usual, present, seen); next != nil {
			if present = next.to; next.event != "" {
				events = append(events, next.event)
			}
		}
	}
	assert.Equal(t, []EventType{Fired}, events)
}

func TestRemindsAtTheIntervalUnlessMuted(t *testing.T) {
	reminding := usual
	reminding.RemindEvery = wire.Duration(time.Minute)
	playOut(t, reminding,
		moment{0, 9, 100, a, "firing fired [a]"}, moment{59, 9, 100, a, "firing"}, moment{60, 9, 100, a, "firing reminded [a]"},
		moment{119, 9, 100, a, "firing"}, moment{200, 9, 100, nil, "firing"}, moment{201, 9, 100, a, "firing reminded [a]"})
}

func TestTheEndGoesToThoseWhoHeardTheStart(t *testing.T) {
	playOut(t, usual,
		moment{0, 9, 100, nil, "firing fired []"}, moment{1, 0, 0, a, "ok resolved []"},
		moment{2, 9, 100, nil, "firing fired []"}, moment{3, 9, 100, a, "firing announced [a]"},
		moment{4, 9, 100, ab, "firing announced [b]"}, moment{5, 9, 100, ab, "firing"}, moment{6, 0, 0, nil, "ok resolved [a b]"})
}

func TestANodeWithASlowClockDoesNotFireAgain(t *testing.T) {
	playOut(t, usual, moment{0, 9, 100, a, "firing fired [a]"}, moment{300, 0, 0, a, "ok resolved [a]"}, moment{298, 9, 100, a, "ok"})
}
