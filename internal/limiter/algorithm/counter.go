package algorithm

import "math/bits"

// Forever is a century in microseconds: the longest time that a counter reports or lives.
const Forever = 100 * 365 * 24 * 3600 * 1_000_000

// Counter is the state that an algorithm keeps in the process. Times are Unix microseconds, and now is
// never before the counter's last write.
type Counter interface {
	Saved
	// Delay is the time until need fits. need is from 1 to the rule's MaxCost.
	Delay(now int64, rule *Rule, need int64) int64
	// Report gives the usage, rounded up, and the time until there is none.
	Report(now int64, rule *Rule) (used, reset int64)
	// Charge takes a cost, whether or not it fits.
	Charge(now int64, rule *Rule, cost Cost) Charge
	// Refund gives back up to the Amount of an earlier charge, as far as that charge still counts.
	Refund(now int64, rule *Rule, back Charge, ticket [16]byte)
}

// SlotCounter is the Counter of an algorithm that TakesTicket. Charging a ticket again renews its slot.
type SlotCounter interface {
	Holds(now int64, ticket [16]byte) bool
}

// Detail is what some algorithms report beside usage. Its first number is never negative.
type Detail [4]int64

// Detailed is the Counter of an algorithm with MoreSettings.
type Detailed interface {
	// Detail takes what the present check was charged.
	Detail(now int64, rule *Rule, charge Charge) Detail
}

// Saved is anything that goes in the saved-counters file.
type Saved interface {
	Times() *Lifetime
	// Fields hands each field but the Lifetime to the codec, in an order that can never change.
	Fields(*Codec)
}

// Lifetime is part of every counter. An unused one has both times at the present.
type Lifetime struct {
	// At is the time of the last write.
	At int64
	// Expires is when the counter is whole again. The store then drops it.
	Expires int64
}

// Times implements Saved.
func (l *Lifetime) Times() *Lifetime { return l }

// Cost is what a counter is asked to take.
type Cost struct {
	Amount int64
	// MaxUsage is the usage at which the counter takes no more.
	MaxUsage int64
	Ticket   [16]byte
}

// onTopOf is how much of the cost a counter with this usage takes.
func (c Cost) onTopOf(used int64) int64 { return max(0, min(c.Amount, c.MaxUsage-used)) }

// Charge is what a check took from one counter.
type Charge struct {
	Amount int64
	// Mark tells the algorithm where the charge went, such as which window, so that a refund goes nowhere else.
	Mark int64
	// Parts, if there are any, split the amount in the order in which it was taken. A refund uses their marks.
	Parts []Charge
}

// A stored ticket has a pair of numbers for each claim. After those, the parts of claim i follow the pair (-2-i, 0).
const firstPartsHeader = -2

// Flatten gives charges the form in which a ticket stores them.
func Flatten(charges []Charge) []Charge {
	flat := make([]Charge, len(charges))
	for i, charge := range charges {
		if flat[i] = (Charge{Amount: charge.Amount, Mark: charge.Mark}); charge.Parts != nil {
			flat = append(append(flat, Charge{Amount: firstPartsHeader - int64(i)}), charge.Parts...)
		}
	}
	return flat
}

// Unflatten is the inverse of Flatten.
func Unflatten(flat []Charge) []Charge {
	charges, whole := make([]Charge, 0, len(flat)), int64(-1)
	for _, charge := range flat {
		switch {
		case charge.Amount <= firstPartsHeader:
			whole = firstPartsHeader - charge.Amount
		case whole < 0:
			charges = append(charges, charge)
		case whole < int64(len(charges)):
			charges[whole].Parts = append(charges[whole].Parts, charge)
		}
	}
	return charges
}

// mulDiv divides a×b by c exactly. A quotient of Forever or more gives (Forever, 0).
func mulDiv(a, b, c int64) (quotient, remainder int64) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	if high >= uint64(c) {
		return Forever, 0
	}
	q, r := bits.Div64(high, low, uint64(c))
	if q >= Forever {
		return Forever, 0
	}
	return int64(q), int64(r)
}

// CeilDiv divides, rounding up.
func CeilDiv(a, b int64) int64 { return (a + b - 1) / b }
