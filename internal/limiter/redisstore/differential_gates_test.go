package redisstore

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// TestGoAndLuaAgreeOnGates plays a few visitors against a banning bucket, a breaker and a waiting room.
func TestGoAndLuaAgreeOnGates(t *testing.T) {
	clock := &lt.Clock{}
	lua := openRedis(t, testserver.RedisURL(t), clock.Now)
	rapid.Check(t, func(t *rapid.T) {
		clock.At(0)
		h := &gateHistory{twins: twins{clock, [2]bookStore{memstore.New(memstore.Config{Now: clock.Now}), lua}, lt.FreshOwner()}}
		h.drawClaims(t)
		for range 60 {
			lt.Pick(t, "step", h.check, h.check, h.check, h.check, h.check, h.report, h.report, h.report, h.wait, h.wait, h.reset)(t)
		}
	})
}

type gateHistory struct {
	twins
	bucket, ban, breaker, room limiter.Claim
	tickets                    []limiter.Check
}

func (h *gateHistory) drawClaims(t *rapid.T) {
	few := func(name string) int64 { return rapid.Int64Range(1, 3).Draw(t, name) }
	claim := func(name string, rule algorithm.Rule) limiter.Claim {
		return limiter.Claim{Counter: h.owner.ID(name), Rule: rule, Cost: 1, Role: lt.Pick(t, "role", limiter.Enforce, limiter.Enforce, limiter.Shadow)}
	}
	h.bucket = claim("bucket", algorithm.Rule{Algorithm: algorithm.Bucket, Limit: 1, Burst: few("burst"), Period: 20 * time.Second})
	h.ban = claim("ban", algorithm.Rule{Algorithm: algorithm.Ban, Limit: few("after"), Period: 10 * time.Second, Gate: &algorithm.Gate{
		Lengths: []time.Duration{5 * time.Second, 30 * time.Second},
	}})
	h.ban.Cost, h.ban.Other, h.ban.Role = 0, h.bucket.Counter, h.bucket.Role
	h.breaker = claim("breaker", algorithm.Rule{Algorithm: algorithm.Breaker, Limit: few("probes"), Period: 10 * time.Second, TTL: 10 * time.Second, Gate: &algorithm.Gate{
		MinCalls: few("calls"), ErrorShare: lt.Pick[int64](t, "errors", 0, 500_000), SlowShare: algorithm.WholeShare, OpenFor: 5 * time.Second,
	}})
	h.room = claim("room", algorithm.Rule{Algorithm: algorithm.WaitingRoom, Limit: few("seats") - 1, TTL: 30 * time.Second, Gate: &algorithm.Gate{
		MaxQueue: 4, OpensAt: lt.Pick(t, "opens", 0, h.clock.Now().Add(10*time.Second).UnixMicro()),
	}})
}

func (h *gateHistory) anyVisitor(t *rapid.T) limiter.Claim {
	room := h.room
	room.Other = h.owner.ID("visitor", strconv.Itoa(rapid.IntRange(0, 7).Draw(t, "visitor")))
	return room
}

func (h *gateHistory) check(t *rapid.T) {
	all := []limiter.Claim{h.bucket, h.breaker, h.anyVisitor(t), h.ban}
	check := limiter.Check{
		Owner: h.owner, Claims: lt.Pick(t, "claims", all, all[1:2], all[1:2], all[2:3], all[2:3], []limiter.Claim{h.bucket, h.ban}),
		Ticket: &limiter.Ticket{ID: h.owner.ID("ticket", strconv.Itoa(len(h.tickets))), TTL: time.Hour},
	}
	check.DryRun, check.Witnessed = lt.Pick(t, "dry run", false, false, false, true), lt.Pick(t, "witnessed", false, true)
	h.tickets = append(h.tickets, check)
	h.decide(t, check)
}

func (h *gateHistory) report(t *rapid.T) {
	if len(h.tickets) == 0 {
		return
	}
	check, result := lt.Pick(t, "ticket", h.tickets[max(len(h.tickets)-4, 0):]...), rapid.Int64Range(1, 5).Draw(t, "result")
	h.settleWith(t, check.Ticket.ID, func(ticket *limiter.Ticket) []limiter.Correction {
		corrections := limiter.Refunds(check.Claims, ticket)
		if result == algorithm.Abandoned {
			return corrections
		}
		corrections = slices.DeleteFunc(corrections, func(c limiter.Correction) bool { return c.Claim.Counter != h.breaker.Counter })
		for i := range corrections {
			corrections[i].Claim.Cost = -result
		}
		return corrections
	})
}

func (h *gateHistory) wait(t *rapid.T) {
	h.clock.Advance(lt.Pick(t, "wait", time.Microsecond, 400*time.Millisecond, time.Second, 5*time.Second, 5*time.Second, 10*time.Second, 25*time.Second, lt.Day))
}

func (h *gateHistory) reset(t *rapid.T) {
	claim := lt.Pick(t, "reset", h.anyVisitor(t), h.anyVisitor(t), h.anyVisitor(t), h.room, h.ban, h.breaker)
	require.NoError(t, onBothStores(t, &h.twins, func(store bookStore) error { return store.Reset(context.Background(), h.owner, []limiter.Claim{claim}) }))
}
