package algorithm

import (
	"bytes"
	"cmp"
	_ "embed"
	"slices"
	"time"
)

// Concurrency is the Kind of a limit on work in flight.
const Concurrency Kind = 7

//go:embed concurrency.lua
var concurrencyLua string

var concurrency = Algorithm{
	Name: "concurrency", Kind: Concurrency, Takes: []string{"ttl"}, Defaults: Rule{TTL: 30 * time.Second}, TakesTicket: true,
	Lua: concurrencyLua, InPlace: true, NewCounter: func(*Rule) Counter { return &slots{endOf: map[[16]byte]int64{}} },
	LuaSettings: func(rule *Rule, _ time.Time) (ttl, _ int64) { return rule.TTL.Microseconds(), 0 },
}

// slots counts work in flight. Each slot has its own end, so a holder that vanishes frees its slot
// however busy the others keep the counter.
type slots struct {
	Lifetime
	byEnd []slot
	endOf map[[16]byte]int64
}

type slot struct {
	end    int64
	ticket [16]byte
}

func compareSlots(a, b slot) int {
	return cmp.Or(cmp.Compare(a.end, b.end), bytes.Compare(a.ticket[:], b.ticket[:]))
}

func (s *slots) inFlight(now int64) int64 {
	for len(s.byEnd) > 0 && s.byEnd[0].end <= now {
		delete(s.endOf, s.byEnd[0].ticket)
		s.byEnd = s.byEnd[1:]
	}
	return int64(len(s.byEnd))
}

func (s *slots) Delay(now int64, rule *Rule, _ int64) int64 {
	if excess := s.inFlight(now) - rule.Limit; excess >= 0 {
		return s.byEnd[excess].end - now
	}
	return 0
}

func (s *slots) Report(now int64, _ *Rule) (used, reset int64) {
	return s.inFlight(now), s.Expires - now
}

func (s *slots) Charge(now int64, rule *Rule, cost Cost) Charge {
	if cost.onTopOf(s.inFlight(now)) == 0 {
		return Charge{}
	}
	s.take(now, rule, cost.Ticket)
	return Charge{Amount: 1}
}

func (s *slots) Refund(now int64, _ *Rule, _ Charge, ticket [16]byte) {
	if !s.Holds(now, ticket) {
		return
	}
	i, _ := slices.BinarySearchFunc(s.byEnd, slot{s.endOf[ticket], ticket}, compareSlots)
	s.byEnd = slices.Delete(s.byEnd, i, i+1)
	delete(s.endOf, ticket)
	s.Expires = now
	if len(s.byEnd) > 0 {
		s.Expires = s.byEnd[len(s.byEnd)-1].end
	}
}

func (s *slots) Holds(now int64, ticket [16]byte) bool {
	s.inFlight(now)
	_, held := s.endOf[ticket]
	return held
}

// take gives the ticket a slot for one TTL, in place of any that it has.
func (s *slots) take(now int64, rule *Rule, ticket [16]byte) {
	s.Refund(now, rule, Charge{}, ticket)
	taken := slot{now + rule.TTL.Microseconds(), ticket}
	i, _ := slices.BinarySearchFunc(s.byEnd, taken, compareSlots)
	s.byEnd = slices.Insert(s.byEnd, i, taken)
	s.endOf[ticket] = taken.end
	// At stays 0 so that this counter always reads the store's own clock, as the sorted set in Redis does.
	s.At, s.Expires = 0, max(s.Expires, taken.end)
}

func (s *slots) Fields(c *Codec) {
	CodeList(c, &s.byEnd, func(taken *slot) {
		c.Numbers(&taken.end)
		if c.Raw(taken.ticket[:]); c.Reading {
			s.endOf[taken.ticket] = taken.end
		}
	})
}
