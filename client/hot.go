package client

import (
	"slices"
	"time"
)

const (
	// A check is hot when it comes hotChecks times within hotWindow.
	hotChecks = 5
	hotWindow = 100 * time.Millisecond
	// leaseSpan is how long a lease should last at the present rate.
	leaseSpan = 700 * time.Millisecond
	// leaseGrowth bounds a lease by the checks seen since the last, so that a short burst does not take a large one.
	leaseGrowth = 16
	maxLease    = 1_000_000
	// leaseLead is how long before a lease ends the next is taken.
	leaseLead = 150 * time.Millisecond
	// leasePause follows a refusal: near the limit, asking again at once would double the requests.
	leasePause = 250 * time.Millisecond
	// refreshInterval is how often a leased check goes to the server all the same, for fresh figures.
	refreshInterval = time.Second
)

// lease is a number of identical checks that the server has charged already.
type lease struct {
	ticket       string
	checks, used int64
	ends         time.Time
}

func (l *lease) usable(now time.Time) bool { return l.used < l.checks && now.Before(l.ends) }

// hotCheck is a check that the server has offered to lease.
type hotCheck struct {
	offer     *kept
	refreshed time.Time
	held      []lease
	// seen counts the checks from since on.
	seen  int64
	since time.Time
	// wanted is the size of the lease to take, from when it is needed until the server has answered.
	wanted      int64
	pausedUntil time.Time
}

func (h *hotCheck) spend(now time.Time) bool {
	if now.Sub(h.refreshed) > refreshInterval {
		h.refreshed = now
		return false
	}
	for i := range h.held {
		if h.held[i].usable(now) {
			h.held[i].used++
			return true
		}
	}
	return false
}

// count notes one check, and reports whether that has made a lease wanted.
func (h *hotCheck) count(now time.Time) bool {
	if len(h.held) == 0 && now.Sub(h.since) > hotWindow {
		h.seen, h.since = 0, now
	}
	if h.seen++; h.seen < hotChecks || h.wanted > 0 || now.Before(h.pausedUntil) || h.wellStocked(now) {
		return false
	}
	atThisRate := float64(h.seen) * float64(leaseSpan) / float64(max(now.Sub(h.since), time.Microsecond))
	h.wanted = max(min(int64(atThisRate), leaseGrowth*h.seen, maxLease), 1)
	h.seen, h.since = 0, now
	return true
}

func (h *hotCheck) wellStocked(now time.Time) bool {
	return slices.ContainsFunc(h.held, func(l lease) bool { return 4*l.used < 3*l.checks && l.ends.Sub(now) > leaseLead })
}

// shed removes the leases that are spent or over, or all of them.
func (h *hotCheck) shed(now time.Time, all bool) (returns []returnJSON) {
	h.held = slices.DeleteFunc(h.held, func(l lease) bool {
		over := all || !l.usable(now)
		if over {
			returns = append(returns, returnJSON{l.ticket, l.used})
		}
		return over
	})
	return returns
}

func (h *hotCheck) cold(now time.Time) bool {
	return len(h.held) == 0 && h.wanted == 0 && now.Sub(h.offer.came) > hotWindow && now.After(h.pausedUntil)
}
