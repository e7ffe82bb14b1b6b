package limiter

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/headgate-quota/headgate/internal/testserver"
)

// TestGoAndLuaAgree plays random histories on both stores. Go takes one operation at a time, and Lua
// takes several in one call, as the batcher sends them.
func TestGoAndLuaAgree(t *testing.T) { playHistories(t, false) }

// TestGoAndTheShortcutAgree has mostly the calls that lua/shortcut.lua takes, and a few that it leaves
// to the rest of the script.
func TestGoAndTheShortcutAgree(t *testing.T) { playHistories(t, true) }

func playHistories(t *testing.T, plain bool) {
	clock, rule := &testClock{}, rapid.Custom(drawRule)
	if plain {
		rule = rapid.Custom(drawEverydayBucket)
	}
	lua := openRedis(t, testserver.RedisURL(t), clock.Now)
	rapid.Check(t, func(t *rapid.T) {
		clock.at(microseconds(rapid.Int64Range(0, 400*day.Microseconds()).Draw(t, "start")))
		h := &history{
			clock: clock, memory: NewMemory(MemoryConfig{Now: clock.Now}), scope: freshScope(),
			rules: rapid.SliceOfN(rule, 1, 3).Draw(t, "rules"), plain: plain,
		}
		for range 20 {
			h.moveClock(t)
			h.compareOneCall(t, lua)
		}
	})
}

type history struct {
	clock   *testClock
	memory  *Memory
	scope   Scope
	rules   []Rule
	tickets []issuedTicket
	holds   int
	plain   bool
	// edge is a delay that was last reported: an off-by-one shows at that moment.
	edge time.Duration
}

type issuedTicket struct {
	Ticket
	claims  []Claim
	charges []Charge
}

// A step runs in Go, and returns the same operation twice: unanswered, and with Go's answer.
type step func(t *rapid.T) (asked, answered operation)

func (h *history) compareOneCall(t *rapid.T, lua *Redis) {
	steps := map[string]step{"check": h.check, "settle": h.settle, "renew": h.renew, "receipt": h.receipt, "reset": h.reset}
	var asked, answered []operation
	for range rapid.IntRange(1, 5).Draw(t, "operations") {
		h.sometimesEdit(t)
		name := "check"
		if len(h.tickets) > 0 {
			name = pick(t, "operation", "check", "settle", "check", "check", "settle", "renew", "check", "receipt", "reset")
		}
		question, answer := steps[name](t)
		asked, answered = append(asked, question), append(answered, answer)
	}
	require.NoError(t, lua.run([]*job{{operations: asked}}))
	require.Equal(t, answered, asked, "expected is Go's, actual is Lua's")
}

func (h *history) moveClock(t *rapid.T) {
	pause := drawPause(t, pick(t, "pacing rule", h.rules...))
	h.clock.advance(pick(t, "move", 0, pause, pause, h.edge, h.edge-micro, -pause))
}

func (h *history) sometimesEdit(t *rapid.T) {
	i := rapid.IntRange(0, len(h.rules)-1).Draw(t, "edited rule")
	switch pick(t, "edit", "", "", "", "", "", "", "any", "", "zero", "") {
	case "any":
		h.rules[i] = drawEdit(t, h.rules[i])
	case "zero":
		h.rules[i].Limit = 0
	case "":
		h.rules[i].Limit = max(h.rules[i].Limit, 1)
	}
}

func (h *history) counter(i int) ID { return h.scope.ID(strconv.Itoa(i)) }

func (h *history) drawCheck(t *rapid.T) Check {
	check := Check{Scope: h.scope, DryRun: pick(t, "dry run", false, false, false, false, true)}
	holds := rapid.Bool().Draw(t, "hold")
	for i, rule := range h.rules {
		if pick(t, "applies", true, true, true, false) {
			role := pick(t, "role", Enforce, Enforce, Shadow, Fill)
			check.Claims = append(check.Claims, Claim{Counter: h.counter(i), Rule: rule, Cost: drawCost(t, rule), Role: role})
			holds = holds || rule.Algorithm == Concurrency
		}
	}
	memo := pick(t, "memo", []byte("memo"), []byte{0, 0xff}, nil)
	if holds {
		h.holds++
		check.Hold = &Hold{ID: h.scope.ID("ticket", strconv.Itoa(h.holds)), TTL: pick(t, "hold ttl", MaxPeriod, time.Hour), Memo: memo}
	}
	if key := pick(t, "idempotency key", "", "", "", "a", "b"); key != "" {
		check.Once = &Once{ID: h.scope.ID("once", key), TTL: time.Minute, Memo: memo}
	}
	return check
}

func (h *history) check(t *rapid.T) (asked, answered operation) {
	question := h.drawCheck(t)
	if h.plain && rapid.IntRange(0, 19).Draw(t, "unusual") < 19 {
		question.DryRun, question.Hold, question.Once = false, nil, nil
		for i := range question.Claims {
			question.Claims[i].Role = Enforce
		}
	}
	answer := question
	h.memory.decide(&answer)
	for _, verdict := range answer.Result.Verdicts {
		h.edge = min(pick(t, "edge", verdict.Delay, verdict.Reset), MaxPeriod)
	}
	if question.Hold != nil {
		ticket := Ticket{h.scope, question.Hold.ID}
		if receipt, _ := h.memory.Receipt(context.Background(), ticket); receipt != nil {
			h.tickets = append(h.tickets, issuedTicket{ticket, question.Claims, receipt.Charges})
		}
	}
	return &question, &answer
}

// drawTicket prefers a recent one, whose charges still count.
func (h *history) drawTicket(t *rapid.T) issuedTicket {
	return h.tickets[max(len(h.tickets)-1-rapid.IntRange(0, 4).Draw(t, "ticket age"), 0)]
}

func (h *history) settle(t *rapid.T) (asked, answered operation) {
	ticket := h.drawTicket(t)
	question := ticketOperation{code: opSettle, ticket: ticket.Ticket}
	for i, claim := range ticket.claims {
		if charge := ticket.charges[i]; charge.Amount != NotCharged {
			claim.Cost = pick(t, "real cost", 0, charge.Amount/2, charge.Amount, drawAmount(t, "any real cost")) - charge.Amount
			question.corrections = append(question.corrections, Correction{claim, charge.Mark})
		}
	}
	answer := question
	answer.done, _ = h.memory.Settle(context.Background(), ticket.Ticket, question.corrections)
	return &question, &answer
}

func (h *history) renew(t *rapid.T) (asked, answered operation) {
	ticket := h.drawTicket(t)
	question := ticketOperation{code: opRenew, ticket: ticket.Ticket}
	claims := slices.DeleteFunc(slices.Clone(ticket.claims), func(c Claim) bool { return c.Rule.Algorithm != Concurrency })
	for _, claim := range claims {
		question.corrections = append(question.corrections, Correction{Claim: claim})
	}
	answer := question
	answer.done, _ = h.memory.Renew(context.Background(), ticket.Ticket, claims)
	return &question, &answer
}

func (h *history) receipt(t *rapid.T) (asked, answered operation) {
	ticket := h.drawTicket(t).Ticket
	receipt, _ := h.memory.Receipt(context.Background(), ticket)
	return &receiptOperation{ticket: ticket}, &receiptOperation{ticket, receipt}
}

func (h *history) reset(t *rapid.T) (asked, answered operation) {
	op := &resetOperation{h.scope, []ID{h.counter(rapid.IntRange(0, len(h.rules)-1).Draw(t, "reset counter"))}}
	require.NoError(t, h.memory.Reset(context.Background(), op.scope, op.counters))
	return op, op
}
