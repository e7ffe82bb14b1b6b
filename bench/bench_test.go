package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/bench/internal/baseline"
)

// The baselines are started by running this binary again.
func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == baseline.Subcommand {
		main()
		return
	}
	m.Run()
}

func TestBaselinesAreMeasuredOnARealRedis(t *testing.T) {
	opts, err := parseOptions(strings.Fields("-scenarios=mixed -headgate= -rounds=1 -duration=1s -shrink=1000"))
	require.NoError(t, err)

	results, err := measure(t.Context(), opts.scenarios[0], opts)
	require.NoError(t, err)

	// When wrk stops, each connection has a request in flight, which Redis may serve but wrk does not count.
	inFlight := float64(mixed.Connections) / results["redis_rate"][checkRate]
	assert.InDelta(t, 3, results["redis_rate"][scriptCalls], 3*inFlight)
	assert.Positive(t, results["redis_rate"][redisCPU])
	assert.NotContains(t, results["floor"], redisCPU)
	assert.InEpsilon(t, results["redis_rate"][answerBytes], results["floor"][answerBytes], 0.05)
}

func TestTargetsNameTheirContenders(t *testing.T) {
	for _, s := range scenarios {
		names := []string{alone}
		for _, c := range s.contenders {
			names = append(names, c.name)
		}
		for _, target := range s.targets {
			assert.Subset(t, names, []string{target.of, target.against}, s.name)
		}
	}
}

func TestTargetsAreJudgedOnMedians(t *testing.T) {
	results := map[string]figures{
		"a": summarise([]figures{{checkRate: 90}, {checkRate: 10}, {checkRate: 20}}),
		"b": summarise([]figures{{checkRate: 30}, {checkRate: 50}}),
	}
	var report strings.Builder
	printTargets(&report, []target{
		{checkRate, "a", "b", atLeast, 0.5},
		{checkRate, "a", alone, under, 20},
		{checkRate, "a", "absent", atMost, 1},
	}, results)
	assert.Regexp(t, `0\.500 .* met\n.* 20 .* MISSED\n.* not measured\n$`, report.String())
}

func TestBadOptionsAreRefused(t *testing.T) {
	for _, arg := range []string{"-scenarios=mixed,nope", "-rounds=0", "-duration=0s", "-duration=1500ms", "-shrink=0", "mixed"} {
		_, err := parseOptions([]string{arg})
		assert.Error(t, err, arg)
	}
}
