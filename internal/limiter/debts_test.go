package limiter

import (
	"slices"
	"strconv"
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

func TestOutageTicketIsRefundedAfterItsDebtWasPaid(t *testing.T) {
	r := newRig(t, func(now func() time.Time) Store { return NewTiered(openRedis(t, testserver.RedisURL(t), now)) })
	tiered, rule := r.store.(*Tiered), everyAlgorithm(100)["calendar"]
	r.take(rule, 10)
	check := r.check(r.claim(rule, 80))
	check.Hold = r.hold()
	tiered.outage.decide(check, 1, r.Now())
	tiered.catchUp(t.Context())
	require.EqualValues(t, 90, r.peek(rule, 1).Used)

	ticket := Ticket{r.scope, check.Hold.ID}
	require.True(t, r.settle(reservation{ticket, check.Claims[0], r.receipt(ticket).Charges[0]}, 5))
	tiered.outage.debts.collect(r.Now(), tiered.shared.healthyFor)
	payments := slices.Clone(tiered.outage.debts.unconfirmed)
	tiered.catchUp(t.Context())
	assert.EqualValues(t, 15, r.peek(rule, 1).Used)

	tiered.outage.debts.unconfirmed = payments
	tiered.catchUp(t.Context())
	assert.EqualValues(t, 15, r.peek(rule, 1).Used, "sent again, as after a lost reply")
}

func TestDebtOnADeadShardHoldsUpNoOther(t *testing.T) {
	var owed debts
	dead, live := freshScope(), freshScope()
	for i := range paymentsPerRound {
		owed.add(dead, &Claim{Counter: dead.ID(strconv.Itoa(i)), Rule: dailyQuota, Cost: 1}, start.Add(day))
	}
	owed.collect(start, func(Scope) bool { return true })
	owed.add(dead, &Claim{Counter: dead.ID(), Rule: dailyQuota, Cost: 1}, start.Add(day))
	owed.add(live, &Claim{Counter: live.ID(), Rule: dailyQuota, Cost: 1}, start.Add(day))
	isLive := func(scope Scope) bool { return scope == live }
	owed.collect(start, isLive)
	assert.Len(t, owed.due(isLive), 1)
	assert.Len(t, owed.unconfirmed, paymentsPerRound+1)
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
