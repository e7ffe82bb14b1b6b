package algorithm

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRankingAgreesWithASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var r, reread ranking
	for i := range 30_000 {
		var who visitor
		binary.LittleEndian.PutUint16(who[:], uint16(random.IntN(5000)))
		if i > 15_000 && i%4 > 0 {
			r.remove(who)
		} else {
			r.put(ranked{random.Int64N(2000), who})
		}
	}
	var sorted []ranked
	for who, score := range r.scores {
		sorted = append(sorted, ranked{score, who})
	}
	slices.SortFunc(sorted, compareRanked)
	saved := &Codec{}
	r.fields(saved)
	reread.fields(&Codec{Data: saved.Data, Reading: true})
	for want, entry := range sorted {
		for _, either := range []*ranking{&r, &reread} {
			got, _ := either.rank(entry.who)
			require.EqualValues(t, want, got)
		}
	}
}
