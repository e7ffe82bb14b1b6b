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

// TestGoAndLuaAgree plays random histories on both stores. Go takes one operation at a time, and Lua
// takes several in one call, as the batcher sends them.
func TestGoAndLuaAgree(t *testing.T) { playHistories(t, false) }

// TestGoAndLuaAgreeOnEverydayChecks has mostly plain checks on small buckets, which reach their limits often.
func TestGoAndLuaAgreeOnEverydayChecks(t *testing.T) { playHistories(t, true) }

func playHistories(t *testing.T, plain bool) {
	clock, rule := &lt.Clock{}, rapid.Custom(lt.DrawRule)
	if plain {
		rule = rapid.Custom(drawEverydayBucket)
	}
	lua := openRedis(t, testserver.RedisURL(t), clock.Now)
	rapid.Check(t, func(t *rapid.T) {
		clock.At(lt.Microseconds(rapid.Int64Range(0, 400*lt.Day.Microseconds()).Draw(t, "start")))
		h := &history{
			clock: clock, memory: memstore.New(memstore.Config{Now: clock.Now}), owner: lt.FreshOwner(),
			rules: rapid.SliceOfN(rule, 1, 3).Draw(t, "rules"), plain: plain,
		}
		for range 20 {
			h.moveClock(t)
			h.compareOneCall(t, lua)
		}
	})
}

type history struct {
	clock   *lt.Clock
	memory  *memstore.Store
	owner   limiter.Owner
	rules   []algorithm.Rule
	tickets []issuedTicket
	holds   int
	plain   bool
	// edge is a delay that was last reported: an off-by-one shows at that moment.
	edge time.Duration
}

type issuedTicket struct {
	id      limiter.ID
	claims  []limiter.Claim
	charges []algorithm.Charge
}

// A step runs in Go, and returns the same operation twice: unanswered, and with Go's answer.
type step func(t *rapid.T) (asked, answered operation)

func (h *history) compareOneCall(t *rapid.T, lua *Store) {
	steps := map[string]step{"check": h.check, "settle": h.settle, "renew": h.renew, "receipt": h.readTicket, "reset": h.reset}
	var asked, answered []operation
	for range rapid.IntRange(1, 5).Draw(t, "operations") {
		h.sometimesEdit(t)
		name := "check"
		if len(h.tickets) > 0 {
			name = lt.Pick(t, "operation", "check", "settle", "check", "check", "settle", "renew", "check", "receipt", "reset")
		}
		question, answer := steps[name](t)
		asked, answered = append(asked, question), append(answered, answer)
	}
	require.NoError(t, lua.only().run([]*job{{operations: asked}}))
	require.Equal(t, answered, asked, "expected is Go's, actual is Lua's")
}

func (h *history) moveClock(t *rapid.T) {
	pause := lt.DrawPause(t, lt.Pick(t, "pacing rule", h.rules...))
	h.clock.Advance(lt.Pick(t, "move", 0, pause, pause, h.edge, h.edge-time.Microsecond, -pause))
}

func (h *history) sometimesEdit(t *rapid.T) {
	i := rapid.IntRange(0, len(h.rules)-1).Draw(t, "edited rule")
	switch lt.Pick(t, "edit", "", "", "", "", "", "", "any", "", "zero", "") {
	case "any":
		h.rules[i] = lt.DrawEdit(t, h.rules[i])
	case "zero":
		h.rules[i].Limit = 0
	case "":
		h.rules[i].Limit = max(h.rules[i].Limit, 1)
	}
}

func (h *history) counter(i int) limiter.ID { return h.owner.ID(strconv.Itoa(i)) }

func (h *history) drawCheck(t *rapid.T) limiter.Check {
	check := limiter.Check{Owner: h.owner, DryRun: lt.Pick(t, "dry run", false, false, false, false, true)}
	holds := rapid.Bool().Draw(t, "hold")
	for i, rule := range h.rules {
		if lt.Pick(t, "applies", true, true, true, false) {
			role := lt.Pick(t, "role", limiter.Enforce, limiter.Enforce, limiter.Shadow, limiter.Fill)
			check.Claims = append(check.Claims, limiter.Claim{Counter: h.counter(i), Rule: rule, Cost: lt.DrawCost(t, rule), Role: role})
			holds = holds || rule.Traits().TakesTicket
		}
	}
	memo := lt.Pick(t, "memo", []byte("memo"), []byte{0, 0xff}, nil)
	if holds {
		h.holds++
		check.Ticket = &limiter.Ticket{ID: h.owner.ID("ticket", strconv.Itoa(h.holds)), TTL: lt.Pick(t, "hold ttl", algorithm.MaxPeriod, time.Hour), Memo: memo}
	}
	if key := lt.Pick(t, "idempotency key", "", "", "", "a", "b"); key != "" {
		check.Idempotency = &limiter.Idempotency{ID: h.owner.ID("once", key), TTL: time.Minute, Memo: memo}
	}
	return check
}

func (h *history) check(t *rapid.T) (asked, answered operation) {
	question := h.drawCheck(t)
	if h.plain && rapid.IntRange(0, 19).Draw(t, "unusual") < 19 {
		question.DryRun, question.Ticket, question.Idempotency = false, nil, nil
		for i := range question.Claims {
			question.Claims[i].Role = limiter.Enforce
		}
	}
	answer := question
	h.memory.Decide(context.Background(), &answer)
	for _, verdict := range answer.Result.Verdicts {
		h.edge = min(lt.Pick(t, "edge", verdict.Delay, verdict.Reset), algorithm.MaxPeriod)
	}
	if question.Ticket != nil {
		if ticket, _ := h.memory.Ticket(context.Background(), h.owner, question.Ticket.ID); ticket != nil {
			h.tickets = append(h.tickets, issuedTicket{ticket.ID, question.Claims, ticket.Charges})
		}
	}
	return asOperation(&question), asOperation(&answer)
}

// drawTicket prefers a recent one, whose charges still count.
func (h *history) drawTicket(t *rapid.T) issuedTicket {
	return h.tickets[max(len(h.tickets)-1-rapid.IntRange(0, 4).Draw(t, "ticket age"), 0)]
}

func (h *history) settle(t *rapid.T) (asked, answered operation) {
	ticket := h.drawTicket(t)
	question := *newSettle(h.owner, ticket.id, nil)
	for i, claim := range ticket.claims {
		if charge := ticket.charges[i]; charge.Amount != limiter.NotCharged {
			claim.Cost = lt.Pick(t, "real cost", 0, charge.Amount/2, charge.Amount, lt.DrawAmount(t, "any real cost")) - charge.Amount
			question.corrections = append(question.corrections, limiter.Correction{Claim: claim, Mark: charge.Mark})
		}
	}
	answer := question
	answer.done, _ = h.memory.Settle(context.Background(), limiter.Settlement{Owner: h.owner, Ticket: ticket.id, Corrections: question.corrections})
	return &question, &answer
}

func (h *history) renew(t *rapid.T) (asked, answered operation) {
	ticket := h.drawTicket(t)
	slots := slices.DeleteFunc(slices.Clone(ticket.claims), func(c limiter.Claim) bool { return !c.Rule.Traits().TakesTicket })
	question := *newRenew(h.owner, ticket.id, slots)
	answer := question
	answer.done, _ = h.memory.Renew(context.Background(), h.owner, limiter.Ticket{ID: ticket.id}, slots)
	return &question, &answer
}

func (h *history) readTicket(t *rapid.T) (asked, answered operation) {
	question := *newTicketRead(h.owner, h.drawTicket(t).id)
	answer := question
	answer.ticket, _ = h.memory.Ticket(context.Background(), h.owner, question.id)
	return &question, &answer
}

func (h *history) reset(t *rapid.T) (asked, answered operation) {
	op := newReset(h.owner, h.counter(rapid.IntRange(0, len(h.rules)-1).Draw(t, "reset counter")))
	require.NoError(t, h.memory.Reset(context.Background(), h.owner, []limiter.Claim{{Counter: op.ids[0]}}))
	return op, op
}

func drawEverydayBucket(t *rapid.T) algorithm.Rule {
	amount, period := rapid.Int64Range(1, 40), lt.Pick(t, "period", time.Second, 10*time.Millisecond, 1234567*time.Microsecond, time.Hour)
	return algorithm.Rule{
		Algorithm: algorithm.Bucket, Period: period, Limit: amount.Draw(t, "limit"), Burst: amount.Draw(t, "burst"),
		Borrow: lt.Pick(t, "borrow", false, false, true), MaxWait: lt.Pick(t, "max wait", 0, 0, period/3, period),
	}
}
