package limiter

import (
	"context"
	"errors"
	"slices"
	"time"
)

// fallbackEntries is smaller than the embedded store's cap: an outage must not also exhaust memory.
const fallbackEntries = 500_000

// Tiered is the Store of a node that has Redis. It repeats known rejections without asking, and
// counts in process while Redis does not answer, so Decide always has an answer.
type Tiered struct {
	shared     *Redis
	fallback   *Memory
	rejections *rejections
	now        func() time.Time
}

// NewTiered takes over shared, and closes it when closed.
func NewTiered(shared *Redis) *Tiered {
	now := shared.config.Now
	if now == nil {
		now = time.Now
	}
	return &Tiered{
		shared:     shared,
		fallback:   NewMemory(MemoryConfig{Now: shared.config.Now, MaxEntries: fallbackEntries}),
		rejections: newRejections(now),
		now:        now,
	}
}

// Decide implements Store.
func (t *Tiered) Decide(ctx context.Context, checks ...*Check) error {
	asked := t.now()
	open, epochs := make([]*Check, 0, 1), make([]uint64, 0, 1)
	for _, check := range checks {
		if !t.rejections.repeat(check, asked) {
			check.Result = Result{}
			open, epochs = append(open, check), append(epochs, t.rejections.epoch(check.Scope))
		}
	}
	_ = t.shared.Decide(ctx, open...) // shows as undecided checks, and the store has logged it
	received := t.now()
	for i, check := range open {
		if check.Result.decided {
			t.rejections.remember(check, epochs[i], asked, received)
		} else {
			t.fallback.decide(check)
			check.Result.Degraded = true
		}
	}
	return nil
}

// holder is the store that issued a ticket. One issued in an outage can be settled on its own node,
// or a concurrency rule would pass only one round of checks for each TTL until Redis is back.
func (t *Tiered) holder(ctx context.Context, ticket Ticket) Store {
	if receipt, _ := t.fallback.Receipt(ctx, ticket); receipt != nil {
		return t.fallback
	}
	return t.shared
}

// Receipt implements Store.
func (t *Tiered) Receipt(ctx context.Context, ticket Ticket) (*Receipt, error) {
	return t.holder(ctx, ticket).Receipt(ctx, ticket)
}

// Settle implements Store.
func (t *Tiered) Settle(ctx context.Context, ticket Ticket, corrections []Correction) (bool, error) {
	refundsTokens := func(c Correction) bool { return c.Claim.Cost < 0 && c.Claim.Rule.Algorithm != Concurrency }
	if slices.ContainsFunc(corrections, refundsTokens) {
		defer t.rejections.forget(ticket.Scope)
	}
	return t.holder(ctx, ticket).Settle(ctx, ticket, corrections)
}

// Renew implements Store.
func (t *Tiered) Renew(ctx context.Context, ticket Ticket, slots []Claim) (bool, error) {
	return t.holder(ctx, ticket).Renew(ctx, ticket, slots)
}

// Reset implements Store.
func (t *Tiered) Reset(ctx context.Context, scope Scope, counters []ID) error {
	defer t.rejections.forget(scope)
	return errors.Join(t.shared.Reset(ctx, scope, counters), t.fallback.Reset(ctx, scope, counters))
}

// Healthy reports on Redis.
func (t *Tiered) Healthy() bool { return t.shared.Healthy() }

// Close implements Store.
func (t *Tiered) Close() error {
	t.rejections.cache.StopAllGoroutines()
	return errors.Join(t.shared.Close(), t.fallback.Close())
}
