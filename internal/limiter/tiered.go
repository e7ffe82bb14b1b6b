package limiter

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
)

// Tiered is the Store of a node that has Redis. It repeats known rejections and spends leases without
// asking, and decides by itself while Redis does not answer, so Decide always has an answer.
type Tiered struct {
	shared     *Redis
	rejections *rejections
	leases     *upkeep
	outage     *outage
	census     census
	now        func() time.Time
	loops      *background.Group
}

// NewTiered takes over shared, and closes it when closed.
func NewTiered(shared *Redis) *Tiered {
	now := shared.config.Now
	if now == nil {
		now = time.Now
	}
	t := &Tiered{shared: shared, rejections: newRejections(now), outage: newOutage(shared.config.Now), now: now}
	t.leases = &upkeep{
		leases: &leases{low: make(chan *watched, maxLowCounters)},
		shared: shared, census: &t.census, now: now, freed: t.rejections.forget,
	}
	return t
}

// Join makes this a node of a deployment, and starts its background work: counting the nodes, keeping
// leases, and charging Redis with what an outage admitted.
func (t *Tiered) Join(ctx context.Context, deployment string) {
	t.census.join(t.shared, deployment)
	t.census.take(ctx)
	t.loops = background.NewGroup()
	t.loops.Every(censusInterval, t.census.take)
	t.loops.Every(catchUpInterval, t.catchUp)
	t.loops.Go(t.leases.run)
}

func (t *Tiered) catchUp(ctx context.Context) { t.outage.catchUp(ctx, t.shared, t.now()) }

// Nodes is how many nodes the deployment was last known to have.
func (t *Tiered) Nodes() int64 { return t.census.nodes() }

// open is a check that is not answered yet.
type open struct {
	check *Check
	epoch uint64
	// loans is nil for a check without leased rules. rest is what Redis is asked, if anything.
	loans []loan
	rest  *Check
}

// Decide implements Store.
func (t *Tiered) Decide(ctx context.Context, checks ...*Check) error {
	asked := t.now()
	opened, forRedis := make([]open, 0, 1), []*Check(nil)
	for _, check := range checks {
		if t.rejections.repeat(check, asked) {
			continue
		}
		check.Result = Result{}
		o := open{check: check, epoch: t.rejections.epoch(check.Scope), rest: check}
		if check.Alone {
			o.rest = nil
		} else if leasable(check) {
			o.loans, o.rest = t.leases.cover(check, asked)
		}
		if opened = append(opened, o); o.rest != nil {
			forRedis = append(forRedis, o.rest)
		}
	}
	received, shed := asked, false
	if len(forRedis) > 0 {
		// Any other error shows as undecided checks, and the store has logged it.
		shed = errors.Is(t.shared.Decide(ctx, forRedis...), ErrOverloaded)
		received = t.now()
	}
	for i := range opened {
		t.finish(&opened[i], shed, asked, received)
	}
	return nil
}

func (t *Tiered) finish(o *open, shed bool, asked, received time.Time) {
	if o.loans != nil {
		conclude(o.check, o.loans, o.rest, received)
	}
	switch {
	case o.check.Result.decided:
		t.rejections.remember(o.check, o.epoch, asked, received)
		t.outage.learn(o.check, received)
	case shed:
		o.check.Result = Result{Shed: true}
	default:
		t.outage.decide(o.check, t.census.nodes(), received)
	}
}

// holder is the store that issued a ticket. One issued in an outage can be settled on its own node,
// or a concurrency rule would pass only one round of checks for each TTL until Redis is back.
func (t *Tiered) holder(ctx context.Context, ticket Ticket) Store {
	if receipt, _ := t.outage.memory.Receipt(ctx, ticket); receipt != nil {
		return t.outage.memory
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
	holder := t.holder(ctx, ticket)
	settled, err := holder.Settle(ctx, ticket, corrections)
	if settled && holder == Store(t.outage.memory) {
		t.outage.corrected(ticket.Scope, corrections, t.now())
	}
	return settled, err
}

// Renew implements Store.
func (t *Tiered) Renew(ctx context.Context, ticket Ticket, slots []Claim) (bool, error) {
	return t.holder(ctx, ticket).Renew(ctx, ticket, slots)
}

// Reset implements Store.
func (t *Tiered) Reset(ctx context.Context, scope Scope, counters []ID) error {
	if err := t.shared.Reset(ctx, scope, counters); err != nil {
		return err
	}
	t.leases.forget(counters)
	t.outage.forget(counters)
	t.rejections.forget(scope)
	return t.outage.memory.Reset(ctx, scope, counters)
}

// Healthy reports on Redis.
func (t *Tiered) Healthy() bool { return t.shared.Healthy() }

// Stats implements Store.
func (t *Tiered) Stats() Stats {
	stats, local := t.shared.Stats(), t.outage.memory.Stats()
	stats.Repeated, stats.Leased = t.rejections.repeated.Load(), t.leases.served.Load()
	stats.Entries, stats.Evicted = local.Entries, local.Evicted
	return stats
}

// Close first gives Redis what this node holds or owes.
func (t *Tiered) Close() error {
	if t.loops != nil {
		t.loops.Stop()
		ctx := context.Background()
		t.leases.returnAll(ctx)
		t.catchUp(ctx)
		t.census.leave(ctx)
	}
	t.rejections.cache.StopAllGoroutines()
	return errors.Join(t.shared.Close(), t.outage.close())
}
