package plan

import (
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const adaptivePlan = `{"rules": [
	{"name": "r", "limit": 100, "period": "1s", "adaptive": {"min": 45, "target_latency": "200ms", "max_cpu": 0.8}}]}`

var distress = Report{CPU: new(0.9)}

func afterSeconds(n int) time.Time { return start.Add(time.Duration(n) * time.Second) }

func TestAdaptiveLimitFallsByAFifthAndClimbsByATwentieth(t *testing.T) {
	p := planOf(t, adaptivePlan)
	var load Load
	var limits []int64
	for second := range 18 {
		if second < 5 {
			load, _ = p.Observe(load, distress, afterSeconds(second))
		}
		limits = append(limits, p.AdaptiveLimits(load, afterSeconds(second))[0].EffectiveLimit)
	}
	// A second's rise is known only once that second has ended without distress.
	assert.Equal(t, []int64{80, 64, 51, 45, 45, 45, 50, 55, 60, 65, 70, 75, 80, 85, 90, 95, 100, 100}, limits)
}

func TestAdaptiveLimitFallsOnceASecond(t *testing.T) {
	p := planOf(t, adaptivePlan)
	load, changed := p.Observe(nil, distress, start)
	require.True(t, changed)
	for _, now := range []time.Time{start.Add(999 * time.Millisecond), start.Add(-time.Minute)} {
		_, changed = p.Observe(load, distress, now)
		assert.False(t, changed, now)
	}
	before := maps.Clone(load)
	p.Observe(load, distress, afterSeconds(1))
	assert.Equal(t, before, load, "checks may be reading the old load")
}

func TestOnlyASignalPastItsTargetIsDistress(t *testing.T) {
	p := planOf(t, adaptivePlan)
	for text, want := range map[string]bool{
		`{"latency_ms": 200.5}`: true, `{"latency_ms": 1, "cpu": 0.81}`: true,
		`{"latency_ms": 200, "cpu": 0.8}`: false, `{"memory": 1}`: false,
	} {
		_, changed := p.Observe(nil, *decoded[Report](t, text), start)
		assert.Equal(t, want, changed, text)
	}
}

func TestObserveForgetsRulesThatAreGone(t *testing.T) {
	load, changed := planOf(t, adaptivePlan).Observe(Load{"gone": {Share: 0.5}}, Report{CPU: new(0.1)}, start)
	assert.True(t, changed)
	assert.Empty(t, load)
}

func TestLoweredLimitReachesTheClaim(t *testing.T) {
	p, context := planOf(t, adaptivePlan), testContext
	context.Load, _ = p.Observe(nil, distress, start)
	for cost, passesOnceRecovered := range map[int64]bool{90: true, 101: false} {
		selection := p.Select(&Request{Cost: cost}, context)
		assert.EqualValues(t, 80, onlyClaim(t, selection).Rule.Burst)
		assert.Equal(t, passesOnceRecovered, selection.Applied[0].Lowered)
	}
}

func TestBadReportSaysWhere(t *testing.T) {
	assertInvalid(t, Report{}.Validate(), "", "at least one of")
	assertInvalid(t, Report{LatencyMs: new(-1.0)}.Validate(), "/latency_ms", "must not be negative")
	assertInvalid(t, Report{Memory: new(75.0)}.Validate(), "/memory", "from 0 to 1")
	assert.NoError(t, distress.Validate())
}
