package algorithm

import (
	"cmp"
	"slices"
)

// CycleUse is what a Ledger has been charged in one cycle. A reset frees the owner and erases nothing, so the
// amounts that still count against the limits, the live ones, are kept apart.
type CycleUse struct {
	// Ends is in Unix microseconds.
	Ends int64
	// Live and Forgiven make up the whole.
	Live, Forgiven int64
	// Credits and Overage are parts of the whole, and LiveCredits and LiveOverage of Live.
	Credits, Overage, LiveCredits, LiveOverage int64
}

// Figures lists the fields in the order in which they are stored.
func (c *CycleUse) Figures() []*int64 {
	return []*int64{&c.Ends, &c.Live, &c.Forgiven, &c.Credits, &c.Overage, &c.LiveCredits, &c.LiveOverage}
}

// Used is the whole.
func (c *CycleUse) Used() int64 { return c.Live + c.Forgiven }

// Included is the part of the whole that the limit has met.
func (c *CycleUse) Included() int64 { return max(c.Used()-c.Credits-c.Overage, 0) }

func (c *CycleUse) liveIncluded() int64 { return max(c.Live-c.LiveCredits-c.LiveOverage, 0) }

// Book is a Ledger's counter: the twin of book.lua.
type Book struct {
	Lifetime
	// Version is 0 until the book is first copied to the database, and higher with each copy.
	Version int64
	// Cycles are in order.
	Cycles []CycleUse
	// Wallet is the one of the present claim, if it has any. The store sets it for each step.
	Wallet *Wallet
}

// BookOf takes over a plain calendar counter. It returns nil for anything else.
func BookOf(saved Saved) *Book {
	switch counter := saved.(type) {
	case *Book:
		return counter
	case *window:
		b := &Book{Version: oldCopy, Cycles: []CycleUse{{Ends: counter.Expires, Live: counter.used}}}
		b.keep(0)
		return b
	}
	return nil
}

// oldCopy is the version of a book that may hold some of the charges which the database has, though it is behind.
const oldCopy = 1

// present is blank, and no part of the book, if this cycle has had no charge.
func (b *Book) present(now int64) *CycleUse {
	if n := len(b.Cycles); n > 0 && b.Cycles[n-1].Ends > now {
		return &b.Cycles[n-1]
	}
	return &CycleUse{}
}

func (b *Book) keep(now int64) {
	if b.At, b.Expires = 0, now; len(b.Cycles) > 0 {
		b.Expires = b.Cycles[len(b.Cycles)-1].Ends + bookLife
	}
}

// Restart makes the present cycle's usage count no longer against the limits. Spent credits stay spent.
func (b *Book) Restart(now int64) {
	c := b.present(now)
	c.Forgiven, c.Live, c.LiveCredits, c.LiveOverage = c.Used(), 0, 0, 0
}

// Sync gives the book what it has lost of the database's copy, drops the cycles up to final, and takes a new version.
func (b *Book) Sync(now int64, saved *Book, final int64) {
	if b.Version < saved.Version {
		if own, theirs := b.present(now), saved.present(now); own.Ends != 0 && theirs.Ends != 0 {
			own.Ends = theirs.Ends
		}
		for _, cycle := range saved.Cycles {
			b.restore(cycle)
		}
	}
	b.Cycles = slices.DeleteFunc(b.Cycles, func(c CycleUse) bool { return c.Ends <= final })
	b.Version = max(now, b.Version+1, saved.Version+1)
	b.keep(now)
}

// restore adds to a book without a version, which began after a loss and holds only what was charged since. One with
// an older version came from an old copy of the store's data, and holds some of the same charges.
func (b *Book) restore(saved CycleUse) {
	i, found := slices.BinarySearchFunc(b.Cycles, saved.Ends, func(c CycleUse, ends int64) int { return cmp.Compare(c.Ends, ends) })
	switch {
	case !found:
		b.Cycles = slices.Insert(b.Cycles, i, saved)
	case b.Version == 0:
		for j, figure := range b.Cycles[i].Figures()[1:] {
			*figure += *saved.Figures()[1+j]
		}
	case saved.Used() >= b.Cycles[i].Used():
		b.Cycles[i] = saved
	}
}

// Fields implements Saved.
func (b *Book) Fields(c *Codec) {
	if c.Numbers(&b.Version); c.Reading {
		b.Version = max(b.Version, oldCopy)
	}
	CodeList(c, &b.Cycles, func(cycle *CycleUse) { c.Numbers(cycle.Figures()...) })
}
