package dbloop

import (
	"encoding/binary"
	"testing"

	"github.com/stretchr/testify/assert"
)

// numbered counters all fall in one stripe.
func numbered(tenantID string, n, readings int) Change[int] {
	c := Change[int]{TenantID: tenantID, Readings: readings}
	binary.BigEndian.PutUint32(c.ID[1:], uint32(n))
	return c
}

func (c *Changes[T]) addMany(tenantID string, count int) {
	for n := range count {
		c.Add(Change[T]{TenantID: tenantID, ID: numbered(tenantID, n, 1).ID, Readings: 1})
	}
}

// take counts each tenant's changes in the next few batches.
func (b *backlog[T]) take(batches int) map[string]int {
	counts := map[string]int{}
	for range batches {
		for _, c := range b.nextBatch() {
			counts[c.TenantID]++
		}
	}
	return counts
}

func TestAFloodDelaysOtherTenantsByOneBatch(t *testing.T) {
	var changed Changes[int]
	var waiting backlog[int]
	changed.addMany("flood", 8*BatchSize)
	waiting.refill(&changed)
	assert.Equal(t, map[string]int{"flood": BatchSize}, waiting.take(1))

	changed.addMany("flood", 7)
	changed.addMany("a", 3)
	changed.addMany("b", 2)
	waiting.refill(&changed)
	assert.Equal(t, map[string]int{"flood": BatchSize, "a": 3, "b": 2}, waiting.take(2))
	assert.Equal(t, map[string]int{"flood": 6 * BatchSize}, waiting.take(100))

	waiting.refill(&changed)
	assert.Equal(t, map[string]int{"flood": 7}, waiting.take(100), "what changed meanwhile has waited")
}

func TestAFloodDropsOnlyItsOwnChanges(t *testing.T) {
	var changed Changes[int]
	changed.addMany("flood", maxPerStripe+10)
	changed.addMany("modest", maxPerStripe/4)
	changed.addMany("flood", maxPerStripe+10)
	var waiting backlog[int]
	waiting.refill(&changed)
	assert.Equal(t, map[string]int{"flood": maxPerStripe, "modest": maxPerStripe / 4}, waiting.take(100))
	assert.EqualValues(t, 20, changed.dropped.Load())
}

func TestACounterIsReadAsOftenAsAsked(t *testing.T) {
	var changed Changes[int]
	var waiting backlog[int]
	changed.Add(numbered("a", 1, 2))
	changed.Add(numbered("a", 1, 1))
	var readings []int
	for range 3 {
		waiting.refill(&changed)
		readings = append(readings, len(waiting.nextBatch()))
	}
	assert.Equal(t, []int{1, 1, 0}, readings)
}
