package billing

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// maxQuietCycles bounds the empty statements that one return of an owner makes. A longer silence is one statement.
const maxQuietCycles = 400

// bookState is the part of a book's row that is stored as JSON.
type bookState struct {
	Plan     string             `json:"plan"`
	Calendar algorithm.Calendar `json:"calendar"`
	// Cycles are in order, and none is final.
	Cycles []cycle `json:"cycles"`
}

// cycle adds to the store's figures what only the database knows.
type cycle struct {
	algorithm.CycleUse
	Starts int64
	Plan   string
}

func (c *cycle) dueAt() int64 { return c.Ends + algorithm.RefundGrace }

// book is a row that has been read.
type book struct {
	bookRow
	bookState
	// earlier is the calendar that was stored, which may have begun a cycle that the database has not seen yet.
	earlier algorithm.Calendar
}

// take brings in the store's figures, and returns the statements that have changed.
func (b *book) take(store *algorithm.Book, now int64) (changed []statementRow) {
	before := slices.Clone(b.Cycles)
	for _, use := range store.Cycles {
		if use.Ends > b.ClosedAt {
			c := b.cycleEnding(use.Ends, now)
			if c.CycleUse = use; use.Ends > now {
				c.Plan = b.Plan
			}
		}
	}
	b.Version, b.DueAt = store.Version, 0
	for _, c := range b.Cycles {
		final := c.dueAt() <= now
		if final {
			b.ClosedAt = c.Ends
		} else {
			b.DueAt = cmp.Or(b.DueAt, c.dueAt())
		}
		if final || !slices.Contains(before, c) {
			changed = append(changed, b.statementOf(&c, final))
		}
	}
	b.Cycles = slices.DeleteFunc(b.Cycles, func(c cycle) bool { return c.Ends <= b.ClosedAt })
	return changed
}

// cycleEnding finds a cycle, or adds it together with the empty ones that lie between it and the one before.
func (b *book) cycleEnding(ends, now int64) *cycle {
	i, found := slices.BinarySearchFunc(b.Cycles, ends, func(c cycle, ends int64) int { return cmp.Compare(c.Ends, ends) })
	if found {
		return &b.Cycles[i]
	}
	previous := b.ClosedAt
	if i > 0 {
		previous = b.Cycles[i-1].Ends
	}
	calendar, starts := b.startOf(ends, previous, now)
	added := append(b.quietCycles(calendar, previous, starts), cycle{CycleUse: algorithm.CycleUse{Ends: ends}, Starts: starts, Plan: b.Plan})
	b.Cycles = slices.Insert(b.Cycles, i, added...)
	return &b.Cycles[i+len(added)-1]
}

// startOf never reaches back into the previous cycle, so the first cycle after a change of zone or billing day is short.
func (b *book) startOf(ends, previous, now int64) (algorithm.Calendar, int64) {
	last := time.UnixMicro(ends - 1)
	for _, calendar := range []algorithm.Calendar{b.Calendar, b.earlier} {
		if calendar.Cycle != "" && calendar.End(last).UnixMicro() == ends {
			return calendar, max(calendar.Start(last).UnixMicro(), previous)
		}
	}
	// The calendar that began this cycle was replaced before any copy was made.
	return b.Calendar, cmp.Or(previous, b.Calendar.Start(time.UnixMicro(min(ends-1, now))).UnixMicro())
}

func (b *book) quietCycles(calendar algorithm.Calendar, from, to int64) (quiet []cycle) {
	for from != 0 && from < to {
		starts := max(calendar.Start(time.UnixMicro(to-1)).UnixMicro(), from)
		if len(quiet) == maxQuietCycles-1 {
			starts = from
		}
		quiet, to = append(quiet, cycle{CycleUse: algorithm.CycleUse{Ends: to}, Starts: starts, Plan: b.Plan}), starts
	}
	slices.Reverse(quiet)
	return quiet
}

func (b *book) statementOf(c *cycle, final bool) statementRow {
	return statementRow{
		// The id sorts by the cycle's end, and is the same whichever node makes it.
		TenantID: b.TenantID, ID: fmt.Sprintf("stm_%09x%x", c.Ends/1e6, b.Counter[:12]), Owner: b.Owner, Plan: c.Plan, Rule: b.Rule,
		StartsAt: c.Starts, EndsAt: c.Ends, Used: c.Used(), Credits: c.Credits, Overage: c.Overage, Final: final, Version: b.Version,
	}
}
