package limitertest_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
)

func TestSettleRefundsOnce(t *testing.T) {
	forEveryAlgorithm(t, 2, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		held := r.Reserve(rule, 1)
		r.Take(rule, 1)
		assert.Equal(t, []byte("memo"), r.Ticket(held.Ticket).Memo)
		assert.True(t, r.Settle(held, 0))
		assert.False(t, r.Settle(held, 0))
		assert.Nil(t, r.Ticket(held.Ticket))
		assert.EqualValues(t, 1, r.Peek(rule, 1).Used)
	})
}

func TestSettleChargesPastTheLimit(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		for name, rule := range lt.EveryAlgorithm(10) {
			if rule.Algorithm != algorithm.Concurrency {
				r.Settle(r.Reserve(rule, 5), 25)
				assert.EqualValues(t, 25, r.Peek(rule, 1).Used, name)
			}
		}
	})
}

func TestRefundGoesOnlyWhereTheChargeWent(t *testing.T) {
	forEveryAlgorithm(t, 1, func(t *testing.T, r *lt.Rig, rule algorithm.Rule) {
		rule.Period, rule.TTL = time.Minute, time.Minute
		r.At(lt.Day - time.Minute)
		held := r.Reserve(rule, 1)
		r.At(lt.Day)
		require.True(t, r.Take(rule, 1).Allowed)
		assert.True(t, r.Settle(held, 0))
		assert.False(t, r.Take(rule, 1).Allowed)
	})
}

func TestTicketEndsWithItsTTL(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.WindowOf(10, lt.Day)
		held := r.Reserve(rule, 4)
		r.At(time.Hour - time.Microsecond)
		assert.NotNil(t, r.Ticket(held.Ticket))
		r.At(time.Hour)
		assert.False(t, r.Settle(held, 0))
		assert.EqualValues(t, 4, r.Peek(rule, 1).Used)
	})
}

func TestTicketMarksAFailedShadowClaim(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		shadow := r.Claim(lt.WindowOf(1, lt.Day), 2)
		shadow.Role = limiter.Shadow
		check := r.Check(shadow)
		check.Ticket = r.NewTicket()
		r.Decide(check)
		assert.Equal(t, []algorithm.Charge{{Amount: limiter.NotCharged}}, r.Ticket(check.Ticket.ID).Charges)
	})
}

func TestVanishedHolderLeaksNoSlot(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.SlotsOf(2, 10*time.Second)
		vanished := r.Reserve(rule, 1)
		for range 11 {
			r.Settle(r.Reserve(rule, 1), 0)
			r.Advance(time.Second)
		}
		assert.Len(t, r.TakeAtOnce(rule, 3), 2)
		r.Settle(vanished, 0)
		assert.False(t, r.Take(rule, 1).Allowed, "a late settle frees nobody else's slot")
	})
}

func TestRenewKeepsASlotAndItsTicket(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.SlotsOf(1, 40*time.Minute)
		held := r.Reserve(rule, 1)
		for range 3 { // past the ticket's own hour
			r.Advance(30 * time.Minute)
			require.True(t, r.Renew(held))
		}
		assert.Equal(t, limiter.Verdict{Used: 1, Reset: rule.TTL, Delay: rule.TTL}, r.Take(rule, 1))
		r.Advance(rule.TTL)
		assert.False(t, r.Renew(held))
		assert.True(t, r.Take(rule, 1).Allowed)
	})
}

// A claim that only fills its counter gets a ticket even under a limit of 0, which has no interval.
func TestSettlingAWarmUpOfLimitZeroChangesNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *lt.Rig) {
		rule := lt.WarmUpOf(10, 4*time.Second, 0)
		r.Take(rule, 1)
		check := r.Check(r.Claim(lt.WithLimit(rule, 0), 1))
		check.Claims[0].Role, check.Ticket = limiter.Fill, r.NewTicket()
		r.Decide(check)
		require.True(t, r.Settle(lt.Reservation{Ticket: check.Ticket.ID, Claim: check.Claims[0]}, 0))
		assert.Equal(t, 295*time.Millisecond, r.Take(rule, 1).Delay)
	})
}
