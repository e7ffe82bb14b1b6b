package decisionlog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAnAllowanceGivesItsBurstAndThenItsShareOfTheRate(t *testing.T) {
	for share, want := range map[float64]int{1: 200 + 100*20, 0.25: 200 + 100*5, 0.0625: 50 + 125} {
		var a writeBudget
		written := 0
		for second := range int64(101) {
			room := a.available(&resultKinds[rejectedKind], share, time.Unix(second, 0))
			a.spent += float64(room)
			written += room
		}
		assert.Equal(t, want, written, "share %v", share)
	}
}
