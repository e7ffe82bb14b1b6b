package checkpoint

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
)

// numbered counters all fall in one stripe.
func numbered(tenantID string, n int) counter {
	c := counter{tenantID: tenantID}
	binary.BigEndian.PutUint32(c.id[1:], uint32(n))
	return c
}

func (c *changes) addMany(tenantID string, count int) {
	for n := range count {
		c.add(numbered(tenantID, n), 1)
	}
}

// take counts each tenant's changes in the next few batches.
func (b *backlog) take(batches int) map[string]int {
	counts := map[string]int{}
	for range batches {
		for _, c := range b.nextBatch() {
			counts[c.tenantID]++
		}
	}
	return counts
}

func TestAFloodDelaysOtherTenantsByOneBatch(t *testing.T) {
	var changed changes
	var waiting backlog
	changed.addMany("flood", 8*batchSize)
	waiting.refill(&changed)
	assert.Equal(t, map[string]int{"flood": batchSize}, waiting.take(1))

	changed.addMany("flood", 7)
	changed.addMany("a", 3)
	changed.addMany("b", 2)
	waiting.refill(&changed)
	assert.Equal(t, map[string]int{"flood": batchSize, "a": 3, "b": 2}, waiting.take(2))
	assert.Equal(t, map[string]int{"flood": 6 * batchSize}, waiting.take(100))

	waiting.refill(&changed)
	assert.Equal(t, map[string]int{"flood": 7}, waiting.take(100), "what changed meanwhile has waited")
}

func TestAFloodDropsOnlyItsOwnChanges(t *testing.T) {
	var changed changes
	changed.addMany("flood", maxPerStripe+10)
	changed.addMany("modest", maxPerStripe/4)
	changed.addMany("flood", maxPerStripe+10)
	var waiting backlog
	waiting.refill(&changed)
	assert.Equal(t, map[string]int{"flood": maxPerStripe, "modest": maxPerStripe / 4}, waiting.take(100))
	assert.EqualValues(t, 20, changed.dropped.Load())
}

func TestACounterIsReadAsOftenAsAsked(t *testing.T) {
	var changed changes
	var waiting backlog
	changed.add(numbered("a", 1), 2)
	changed.add(numbered("a", 1), 1)
	var readings []int
	for range 3 {
		waiting.refill(&changed)
		readings = append(readings, len(waiting.nextBatch()))
	}
	assert.Equal(t, []int{1, 1, 0}, readings)
}
