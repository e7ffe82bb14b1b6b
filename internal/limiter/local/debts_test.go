package local

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// admitAlone has the fallback decide as if Redis had not answered.
func admitAlone(r *lt.Rig, check *limiter.Check) {
	check.SkipRedis = true
	require.True(r.T, r.Decide(check).Degraded)
}

func TestDebtIsPaidOnceAndOnlyIntoItsCycle(t *testing.T) {
	proxy := testserver.StartProxy(t, testserver.StartRedis(t).Addr())
	r, fallback, shared := fallbackRig(t, "redis://"+proxy.Addr())
	rule := lt.DailyQuota
	pay := func() {
		require.Eventually(t, func() bool { shared.Probe(); return fallback.Healthy() }, lt.Patience, lt.Poll)
		fallback.payDebts(t.Context())
	}
	r.Take(rule, 10)

	admitAlone(r, r.Check(r.Claim(rule, 7)))
	proxy.DropNextReply()
	fallback.payDebts(t.Context())
	require.Len(t, fallback.debts.sent, 1, "the reply was lost")
	pay()
	assert.Empty(t, fallback.debts.sent)
	assert.EqualValues(t, 17, r.Peek(rule, 1).Used)

	admitAlone(r, r.Check(r.Claim(rule, 5)))
	r.Advance(lt.Day)
	pay()
	assert.Zero(t, r.Peek(rule, 1).Used)
}

func TestOutageTicketIsRefundedAfterItsDebtWasPaid(t *testing.T) {
	r, fallback, shared := fallbackRig(t, testserver.RedisURL(t))
	rule := lt.DailyQuota
	r.Take(rule, 10)
	check := r.Check(r.Claim(rule, 80))
	check.Ticket = r.NewTicket()
	admitAlone(r, check)
	fallback.payDebts(t.Context())
	require.EqualValues(t, 90, r.Peek(rule, 1).Used)

	require.True(t, r.Settle(lt.Reservation{Ticket: check.Ticket.ID, Claim: check.Claims[0], Charge: r.Ticket(check.Ticket.ID).Charges[0]}, 5))
	debts := fallback.debts.take(paymentsPerRound, shared.Reaches)
	require.Empty(t, fallback.Pay(t.Context(), debts, paymentMemory))
	assert.EqualValues(t, 15, r.Peek(rule, 1).Used)

	require.Empty(t, fallback.Pay(t.Context(), debts, paymentMemory))
	assert.EqualValues(t, 15, r.Peek(rule, 1).Used, "sent again, as after a lost reply")
}

func TestDebtOnADeadShardHoldsUpNoOther(t *testing.T) {
	r, fallback, _ := fallbackRig(t, testserver.RedisURL(t))
	dead := lt.FreshOwner()
	for i := range paymentsPerRound {
		fallback.owe(dead, &limiter.Claim{Counter: dead.ID(strconv.Itoa(i)), Rule: lt.DailyQuota, Cost: 1})
	}
	fallback.debts.sent = fallback.debts.take(paymentsPerRound, func(limiter.Owner) bool { return true })
	fallback.owe(dead, &limiter.Claim{Counter: dead.ID(), Rule: lt.DailyQuota, Cost: 1})
	admitAlone(r, r.Check(r.Claim(lt.DailyQuota, 1)))
	fallback.reaches = func(owner limiter.Owner) bool { return owner != dead }
	fallback.payDebts(t.Context())
	assert.EqualValues(t, 1, r.Peek(lt.DailyQuota, 1).Used)
	assert.Len(t, fallback.HandOverDebts(t.Context()), paymentsPerRound+1)
}
