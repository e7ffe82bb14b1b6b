package preview

import (
	"net/netip"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

func fullCheck(tenantID string, at time.Time) *quota.Outcome {
	return &quota.Outcome{
		Holder: &catalog.Holder{TenantID: tenantID, PlanName: "p", Owner: "o"}, At: at, Decision: &quota.Decision{},
		Request: &plan.Request{
			Subject: plan.Subject{
				User: "é", IP: netip.MustParseAddr("2001:db8::1"), Method: "GET",
				Endpoint: plan.ParseEndpoint("/A%2Fb/../50%/%3F%23%20/"), Attrs: map[string]wire.Text{"a": "GET", "b": "1"},
			},
			Cost: 7, Units: map[string]int64{"tokens": 1e12}, MaxWait: wire.Some(time.Duration(0)),
		},
	}
}

func TestBlockGivesBackWhatWasRecorded(t *testing.T) {
	o := fullCheck("t", time.UnixMicro(1e15))
	b := newBlock(1e15)
	b.addCheck(o.At.UnixMicro(), o)
	events, ok := decodeBlock(b.data)
	require.True(t, ok)
	assert.Equal(t, []*event{{flags: flagRejected | flagMaxWait, at: 1e15, owner: "o", Request: *o.Request}}, events)

	for size := 2; size < len(b.data); size++ {
		_, ok = decodeBlock(b.data[:size])
		assert.False(t, ok, "cut to %d bytes", size)
	}
	b.data[0]++
	_, ok = decodeBlock(b.data)
	assert.False(t, ok, "a later version")
}

func TestMemoryIsBoundedWhileNothingIsSaved(t *testing.T) {
	bounds := DefaultBounds
	bounds.TenantPending, bounds.NodePending = 10_000, 25_000
	s := &Store{config: Config{Retention: time.Hour, Bounds: bounds}, dueForTrim: map[string]bool{}}
	for i, tenantID := range []string{"a", "b", "c", "d"} {
		for second := range int64(5000) {
			s.Decided(fullCheck(tenantID, time.Unix(1e9+second, 0)))
		}
		assert.InEpsilon(t, min(int64(i+1)*bounds.TenantPending, bounds.NodePending), s.pending.Load(), 0.06)
	}
	gaps := 0
	for _, r := range s.collect(0) {
		if r.Weight == 0 {
			gaps++
			assert.Greater(t, r.EndsAt, time.Unix(1e9+4999, 0).UnixMicro())
		}
	}
	assert.Equal(t, 4, gaps)
	assert.Zero(t, s.pending.Load())
}

func TestTimeThatANodeHasNotSavedIsLeftOut(t *testing.T) {
	gaps := unsavedTime([]recorderRow{{Since: 10, SavedUntil: 100}, {Since: 20, SavedUntil: 50, Stopped: true}})
	events := []*event{{at: 9}, {at: 10}, {at: 100}, {at: 101}, {at: 100 + silentNodeTimeout}, {at: 200 + silentNodeTimeout}}
	assert.Equal(t, []stretch{{10, events[1:3]}, {101 + silentNodeTimeout, events[5:]}}, between(gaps, events))
}
