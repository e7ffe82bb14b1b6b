package limiter

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSettleRefundsOnce(t *testing.T) {
	forEveryAlgorithm(t, 2, func(t *testing.T, r *rig, rule Rule) {
		held := r.reserve(rule, 1)
		r.take(rule, 1)
		assert.Equal(t, []byte("memo"), r.receipt(held.ticket).Memo)
		assert.True(t, r.settle(held, 0))
		assert.False(t, r.settle(held, 0))
		assert.Nil(t, r.receipt(held.ticket))
		assert.EqualValues(t, 1, r.peek(rule, 1).Used)
	})
}

func TestSettleChargesPastTheLimit(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		for name, rule := range everyAlgorithm(10) {
			if rule.Algorithm != Concurrency {
				r.settle(r.reserve(rule, 5), 25)
				assert.EqualValues(t, 25, r.peek(rule, 1).Used, name)
			}
		}
	})
}

func TestRefundGoesOnlyWhereTheChargeWent(t *testing.T) {
	forEveryAlgorithm(t, 1, func(t *testing.T, r *rig, rule Rule) {
		rule.Period, rule.TTL = time.Minute, time.Minute
		r.at(day - time.Minute)
		held := r.reserve(rule, 1)
		r.at(day)
		require.True(t, r.take(rule, 1).Allowed)
		assert.True(t, r.settle(held, 0))
		assert.False(t, r.take(rule, 1).Allowed)
	})
}

func TestTicketEndsWithItsTTL(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := windowOf(10, day)
		held := r.reserve(rule, 4)
		r.at(time.Hour - micro)
		assert.NotNil(t, r.receipt(held.ticket))
		r.at(time.Hour)
		assert.False(t, r.settle(held, 0))
		assert.EqualValues(t, 4, r.peek(rule, 1).Used)
	})
}

func TestReceiptMarksAFailedShadowClaim(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		shadow := r.claim(windowOf(1, day), 2)
		shadow.Role = Shadow
		check := r.check(shadow)
		check.Hold = r.hold()
		r.decide(check)
		assert.Equal(t, []Charge{{Amount: NotCharged}}, r.receipt(Ticket{r.scope, check.Hold.ID}).Charges)
	})
}

func TestVanishedHolderLeaksNoSlot(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := slotsOf(2, 10*time.Second)
		vanished := r.reserve(rule, 1)
		for range 11 {
			r.settle(r.reserve(rule, 1), 0)
			r.advance(time.Second)
		}
		assert.Len(t, r.takeAtOnce(rule, 3), 2)
		r.settle(vanished, 0)
		assert.False(t, r.take(rule, 1).Allowed, "a late settle frees nobody else's slot")
	})
}

func TestRenewKeepsASlotAndItsTicket(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := slotsOf(1, 40*time.Minute)
		held := r.reserve(rule, 1)
		for range 3 { // past the ticket's own hour
			r.advance(30 * time.Minute)
			require.True(t, r.renew(held))
		}
		assert.Equal(t, Verdict{Used: 1, Reset: rule.TTL, Delay: rule.TTL}, r.take(rule, 1))
		r.advance(rule.TTL)
		assert.False(t, r.renew(held))
		assert.True(t, r.take(rule, 1).Allowed)
	})
}

// A claim that only fills its counter gets a ticket even under a limit of 0, which has no interval.
func TestSettlingAWarmUpOfLimitZeroChangesNothing(t *testing.T) {
	onBothStores(t, func(t *testing.T, r *rig) {
		rule := warmUpOf(10, 4*time.Second, 0)
		r.take(rule, 1)
		check := r.check(r.claim(withLimit(rule, 0), 1))
		check.Claims[0].Role, check.Hold = Fill, r.hold()
		r.decide(check)
		require.True(t, r.settle(reservation{ticket: Ticket{r.scope, check.Hold.ID}, claim: check.Claims[0]}, 0))
		assert.Equal(t, 295*milli, r.take(rule, 1).Delay)
	})
}
