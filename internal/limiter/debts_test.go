package limiter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestDebtIsPaidOnceAndOnlyIntoItsCycle(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	r := newRig(t, func(now func() time.Time) Store { return NewTiered(openRedis(t, "redis://"+proxy.Addr(), now)) })
	tiered, rule := r.store.(*Tiered), everyAlgorithm(100)["calendar"]
	admitAlone := func(cost int64) { tiered.outage.decide(r.check(r.claim(rule, cost)), 1, r.Now()) }
	pay := func() {
		require.Eventually(t, func() bool { tiered.shared.probe(); return tiered.Healthy() }, patience, poll)
		tiered.catchUp(t.Context())
	}
	r.take(rule, 10)

	admitAlone(7)
	proxy.DropNextReply()
	tiered.catchUp(t.Context())
	require.Len(t, tiered.outage.debts.unconfirmed, 1, "the reply was lost")
	pay()
	assert.Empty(t, tiered.outage.debts.unconfirmed)
	assert.EqualValues(t, 17, r.peek(rule, 1).Used)

	admitAlone(5)
	r.advance(day)
	pay()
	assert.Zero(t, r.peek(rule, 1).Used)
}

func TestCensusCountsOneDeployment(t *testing.T) {
	url := testserver.StartRedis(t).URL()
	join := func(deployment string) *Tiered {
		node := NewTiered(openRedis(t, url, new(testClock).Now))
		node.Join(t.Context(), deployment)
		return node
	}
	first, second, stranger := join("ours"), join("ours"), join("theirs")
	defer first.Close()
	defer stranger.Close()
	require.Eventually(t, func() bool { return first.Nodes() == 2 }, patience, poll)
	assert.EqualValues(t, 1, stranger.Nodes())
	require.NoError(t, second.Close())
	require.Eventually(t, func() bool { return first.Nodes() == 1 }, patience, poll)
}
