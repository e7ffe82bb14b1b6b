package algorithm

import (
	_ "embed"
	"encoding/binary"
	"time"
)

// WaitingRoom is the Kind that lets Limit visitors in at once, and queues the rest. A claim's Other names its visitor.
const WaitingRoom Kind = 14

// The places of a visitor.
const (
	// Outside is for one who has no place yet, but could get one.
	Outside = iota
	Inside
	Queued
	// TurnedAway is for one who finds the queue full.
	TurnedAway
	// Early is for one who comes before the room opens, and so has no position yet.
	Early
)

const (
	// MaxQueue is the most visitors that may wait for one room.
	MaxQueue = 250_000
	// placeKept is how long a place is kept for someone who does not ask, and longestPause how often they are told to.
	placeKept, longestPause = 50 * second, 20 * second
	// The order of early visitors is drawn below this prime. That of later ones is a time, which is far above it.
	lots, shuffle = 1<<31 - 1, 1_103_515
)

//go:embed waiting_room.lua
var waitingRoomLua string

var waitingRoom = Algorithm{
	Name: "waiting_room", Kind: WaitingRoom, Refusal: "queued", HasVisitors: true, Takes: []string{"ttl", "opens_at", "max_queue"},
	Defaults: Rule{TTL: 5 * time.Minute}, RefundsInPart: true, InPlace: true, SecondKey: true,
	Lua: waitingRoomLua, NewCounter: func(*Rule) Counter { return &room{} },
	LuaSettings:  func(rule *Rule, _ time.Time) (ttl, opensAt int64) { return rule.TTL.Microseconds(), rule.Gate.OpensAt },
	MoreSettings: func(rule *Rule) []int64 { return []int64{rule.Gate.MaxQueue} },
	ExtraKeys:    func(*Rule) int { return 20 },
	ExtraBytes:   func(*Rule) (once, _ int) { return 100, 0 },
	memory:       func(rule *Rule) time.Duration { return max(rule.TTL, time.Minute) },
}

// Visit is the Detail of a WaitingRoom.
type Visit struct {
	Place int64
	// Position is 1 for the next to be let in. For someone Outside it is the one that they would get.
	Position, Waiting int64
}

// Visit reads a WaitingRoom's Detail.
func (d *Detail) Visit() Visit { return Visit{Place: d[0], Position: d[1], Waiting: d[2]} }

// Leaver is the Counter of an algorithm that HasVisitors.
type Leaver interface{ Leave() }

type room struct {
	Lifetime
	// all has each visitor, inside or waiting, by when they lose their place. queue has those who wait, in order.
	all, queue ranking
	// These two are about the present step.
	who     visitor
	arrived bool
}

func (r *room) Begin(other [16]byte) { r.who, r.arrived = visitor(other[:]), false }

func (r *room) visit(now int64, rule *Rule) Visit {
	for r.all.size() > 0 && r.all.first().score <= now {
		r.queue.remove(r.all.first().who)
		r.all.remove(r.all.first().who)
	}
	ahead, queued := r.queue.rank(r.who)
	visit := Visit{Position: ahead + 1, Waiting: r.queue.size()}
	switch _, known := r.all.scores[r.who]; {
	case known && !queued:
		visit.Place, visit.Position = Inside, 0
	case !known && visit.Waiting >= rule.Gate.MaxQueue:
		visit.Place, visit.Position = TurnedAway, 0
	case now < rule.Gate.OpensAt:
		visit.Place, visit.Position = Early, 0
	case known:
		visit.Place = Queued
	}
	return visit
}

// Delay is when to ask again. Free seats are kept for those ahead, whether or not they have asked since.
func (r *room) Delay(now int64, rule *Rule, _ int64) int64 {
	switch visit := r.visit(now, rule); {
	case visit.Place == TurnedAway:
		return longestPause
	case visit.Place == Early:
		return min(longestPause, rule.Gate.OpensAt-now)
	case visit.Place == Inside, visit.Position <= rule.Limit-(r.all.size()-visit.Waiting):
		return 0
	default:
		return min(longestPause, max(rule.TTL.Microseconds(), second), second+second*(5*(visit.Position-1)/max(rule.Limit, 1)))
	}
}

func (r *room) Report(now int64, rule *Rule) (used, reset int64) {
	waiting := r.visit(now, rule).Waiting
	return r.all.size() - waiting, 0
}

func (r *room) Charge(now int64, rule *Rule, cost Cost) Charge {
	if cost.Amount == 0 || r.visit(now, rule).Place == Inside {
		return Charge{}
	}
	r.queue.remove(r.who)
	r.keep(now + rule.TTL.Microseconds())
	return Charge{Amount: 1}
}

func (r *room) keep(until int64) {
	_, known := r.all.scores[r.who]
	r.all.put(ranked{until, r.who})
	r.At, r.Expires, r.arrived = 0, max(r.Expires, until), r.arrived || !known
}

// Witness does not keep the place of someone whose turn has come but whom another rule refuses, so they hold up nobody.
func (r *room) Witness(now int64, rule *Rule, refusals Refusals) bool {
	switch place := r.visit(now, rule).Place; {
	case place == Inside:
		r.keep(now + rule.TTL.Microseconds())
	case refusals.Own && place != TurnedAway:
		if _, queued := r.queue.scores[r.who]; !queued {
			r.queue.put(ranked{r.order(now, place), r.who})
		}
		r.keep(now + placeKept)
	default:
		return false
	}
	return true
}

// order is drawn by lot for an early visitor, from the microsecond of their arrival, which nobody can choose.
func (r *room) order(now, place int64) int64 {
	switch {
	case place == Early:
		return (int64(binary.LittleEndian.Uint32(r.who[:])) + now) % lots * shuffle % lots
	case r.queue.size() > 0:
		return max(now, r.queue.last().score+1)
	}
	return now
}

func (r *room) Refund(int64, *Rule, Charge, [16]byte) { r.Leave() }

func (r *room) Leave() {
	r.queue.remove(r.who)
	r.all.remove(r.who)
}

func (r *room) Detail(now int64, rule *Rule, _ Charge) Detail {
	visit := r.visit(now, rule)
	_, known := r.all.scores[r.who]
	return Detail{visit.Place, visit.Position, visit.Waiting, presence(known, r.arrived)}
}

func (r *room) Fields(c *Codec) {
	r.all.fields(c)
	r.queue.fields(c)
}
