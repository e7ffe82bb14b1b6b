// Package algorithm has the arithmetic of each kind of limit.
//
// An algorithm is a Go file, which counts in the process, a Lua file beside it, which counts in Redis,
// and a line in the table below. A differential test holds the two files to the same answers. Both
// count in whole microseconds and, but for warm-up's curve, in integers, so rounding never costs or
// gives a token.
package algorithm

import (
	"slices"
	"time"
)

// All is the table of algorithms. The first is a plan's default.
var All = []*Algorithm{
	&tokenBucket,
	&leakyBucket,
	&warmUp,
	&fixedWindow,
	&slidingWindow,
	&slidingLog,
	&calendar,
	&concurrency,
	&breaker,
	&waitingRoom,
}

// Internal has what the stores count in beside those, which no plan can name.
var Internal = []*Algorithm{&ledger, &walletKind, &ban}

// Kind is the number under which tickets and the saved-counters file store an algorithm, so it can never
// change. That file uses 8 and 9 for other things: a new algorithm takes the next free number from 15.
type Kind uint8

// Algorithm is all that the rest of Headgate knows about an algorithm. Name, Kind, Lua and NewCounter
// are required.
type Algorithm struct {
	// Name is how a plan asks for it. Algorithms that differ only in their fields and defaults share a Kind.
	Name string
	Kind Kind
	// Needs lists the fields that a plan's rule must have beside limit, and Takes those that it may have.
	// Taking "sync" lets the rule be leased.
	Needs, Takes []string
	// Defaults has the values of the fields that a plan leaves out. A Burst of 0 stands for the limit.
	Defaults Rule
	// MaxLimit caps an owner's deal, which unlike a plan is never shown to Validate. 0 is MaxAmount.
	MaxLimit int64
	// Validate returns a field of the rule that is wrong, and the rest of a sentence that says why.
	Validate func(*Rule) (field, problem string)

	// Durable counters hold what a customer is billed for, over the cycles of Rule.Calendar. They are
	// copied to the database, charged after an outage, watched by quota alerts, and evicted last.
	Durable bool
	// TakesTicket says that a check takes one slot whatever its cost, and holds it until its ticket is
	// settled. The counter must be a SlotCounter.
	TakesTicket bool
	// Refusal makes it a gate, as gate.go describes, and is the reason of its rejections. A check costs it 1 at most.
	Refusal string
	// Reports says that an allowed check gets a ticket, whose settlement tells the counter how the call went.
	Reports bool
	// HasVisitors says that a claim's Other is a person and no key. The counter must be a Leaver.
	HasVisitors bool
	// RefundsInPart says that refunding a charge at once does not put the counter back as it was.
	RefundsInPart bool

	// Lua is the text of the Lua file. redisstore/script/rules.lua says what it must define.
	Lua string
	// InPlace says that the Lua file writes to Redis by itself, as it must for a list or a set. Such a
	// write cannot be taken back, so a check with this algorithm asks all its counters before it charges any.
	InPlace bool
	// LuaSettings gives that file the two numbers rule.first and rule.second, for settings of its own.
	LuaSettings func(rule *Rule, now time.Time) (first, second int64)
	// MoreSettings gives it a list, rule.more, or nil. A rule that has such a list also has a Detail in each verdict: its
	// Counter must be Detailed, and its Lua file must define detail. It is asked before it is charged, as if InPlace.
	MoreSettings func(*Rule) []int64
	// SecondKey says that the Lua file also uses the key whose name is its own with a + after it.
	SecondKey bool
	// ExtraKeys is for a counter that can cost Redis more than one key does. It gives the worst case, in keys.
	ExtraKeys func(*Rule) int
	// ExtraBytes is for a counter that is larger than the usual few numbers, or that grows.
	ExtraBytes func(*Rule) (once, eachCharge int)
	// NewCounter returns an unused counter.
	NewCounter func(*Rule) Counter

	// The Rule methods of the same names call these, and say what leaving one out means.
	capacity func(*Rule) int64
	borrows  func(*Rule) bool
	memory   func(*Rule) time.Duration
	refill   func(rule *Rule, used int64, elapsed time.Duration) (left int64, whole time.Duration)
}

var byKind [256]Algorithm

func init() {
	for _, a := range slices.Concat(All, Internal) {
		if first := &byKind[a.Kind]; first.Name == "" {
			*first = *a
		} else if a.Lua != "" {
			panic(a.Name + " has the Kind of " + first.Name)
		}
	}
}

// Named returns the algorithm that a plan asks for by this name, or nil. No name is the default.
func Named(name string) *Algorithm {
	for _, a := range All {
		if name == "" || a.Name == name {
			return a
		}
	}
	return nil
}

// Traits describes the algorithm. It is blank for a number that this release does not know.
func (k Kind) Traits() *Algorithm { return &byKind[k] }
