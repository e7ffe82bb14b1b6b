package decisionlog

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
)

func TestBoundsHoldThroughAnyMerging(t *testing.T) {
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		subjects := rand.NewZipf(random, 1.01+random.Float64(), 1+30*random.Float64(), 60_000)
		sum, truth := &tally{}, map[subjectID]int64{}
		for part := range 8 {
			var one tally
			for range random.IntN(2000) {
				n := subjects.Uint64() + uint64(part%3)*40
				id := subjectID{Counter: limiter.ID{byte(n), byte(n >> 8)}}
				one.count(id, &quota.Outcome{})
				truth[id]++
			}
			if sum.add(&one); random.IntN(2) == 0 {
				sum.prune()
				require.LessOrEqual(t, len(sum.Entries), MaxSubjects)
			}
		}
		require.LessOrEqual(t, sum.Floor, sum.Total/(MaxSubjects+1), "seed %d", seed)
		for id, count := range truth {
			e := entry{Slack: sum.Floor}
			if place, ok := sum.places[id]; ok {
				e = sum.Entries[place]
			}
			require.True(t, e.Count <= count && count <= e.atMost() && e.Slack <= sum.Floor, "seed %d: %d against %+v", seed, count, e)
		}
	}
}
