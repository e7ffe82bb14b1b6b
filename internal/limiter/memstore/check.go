package memstore

import (
	"context"
	"slices"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Decide implements limiter.Store. It is the twin of redisstore/script/check.lua.
func (s *Store) Decide(_ context.Context, checks ...*limiter.Check) {
	for _, check := range checks {
		check.Result, check.Err = s.decide(check), nil
	}
}

func (s *Store) decide(check *limiter.Check) limiter.Result {
	records, key := make([]limiter.ID, 0, 2), check.Idempotency
	if check.Ticket != nil {
		records = append(records, check.Ticket.ID)
	}
	if key != nil {
		records = append(records, key.ID)
	}
	t := s.begin(&check.Owner, check.Claims, records...)
	defer t.end()
	if key == nil {
		return t.check(check)
	}
	if earlier, ok := t.live(key.ID, kindAnswer).(*answer); ok {
		return limiter.Result{Allowed: true, Verdicts: slices.Clone(earlier.verdicts), Replay: append([]byte{}, earlier.memo...)}
	}
	result := t.check(check)
	if result.Allowed && !check.DryRun {
		t.put(key.ID, kindAnswer, &answer{t.lifeOf(key.TTL), slices.Clone(result.Verdicts), slices.Clone(key.Memo)})
	}
	return result
}

// check asks every counter first, and charges them only if all that are enforced agree.
func (t *step) check(check *limiter.Check) limiter.Result {
	result := limiter.Result{Allowed: true, Verdicts: make([]limiter.Verdict, len(check.Claims))}
	counters := make([]counter, 0, 8)
	for i := range check.Claims {
		c := t.open(&check.Claims[i])
		if c.delay = c.claim.Need(); c.delay > 0 {
			c.delay = c.Delay(c.now, &c.claim.Rule, c.delay)
		}
		counters, result.Allowed = append(counters, c), result.Allowed && (c.passes() || c.claim.Role != limiter.Enforce)
	}
	if result.Allowed && !check.DryRun {
		t.chargeAll(counters, check.Ticket)
	}
	for i := range counters {
		c := &counters[i]
		used, reset := c.Report(c.now, &c.claim.Rule)
		result.Verdicts[i] = limiter.NewVerdict(c.delay, c.claim.Rule.MaxWait.Microseconds(), used, reset)
		if c.claim.Rule.Gate != nil && (!check.DryRun || check.Witnessed) {
			t.witness(c, counters)
		}
		if c.claim.Rule.HasDetail() {
			result.Verdicts[i].AddDetail(c.claim, new(c.Counter.(algorithm.Detailed).Detail(c.now, &c.claim.Rule, c.charged)))
		}
	}
	return result
}

func (t *step) witness(c *counter, all []counter) {
	witness, ok := c.Counter.(algorithm.Witness)
	otherRefused := slices.ContainsFunc(all, func(other counter) bool { return other.claim.Counter == c.claim.Other && !other.passes() })
	if ok && witness.Witness(c.now, &c.claim.Rule, algorithm.Refusals{Own: !c.passes(), Other: otherRefused}) {
		c.stored = t.live(c.claim.Counter, c.claim.Rule.Algorithm) != nil // its charge may have stored it
		t.save(*c)
	}
}

func (t *step) chargeAll(counters []counter, asked *limiter.Ticket) {
	var id limiter.ID
	charges := make([]algorithm.Charge, 0, 8)
	if asked != nil {
		id = asked.ID
	}
	for i := range counters {
		c := &counters[i]
		if c.charged.Amount = limiter.NotCharged; c.passes() {
			c.charged = t.charge(*c, id)
		}
		charges = append(charges, c.charged)
	}
	if asked != nil {
		t.put(id, kindTicket, &ticket{t.lifeOf(asked.TTL), algorithm.Flatten(charges), append([]byte{}, asked.Memo...)})
	}
}

// counter is a claim's counter, for the length of one step.
type counter struct {
	algorithm.Counter
	claim *limiter.Claim
	// now is the step's time, held back from running backwards for this counter.
	now, delay int64
	stored     bool
	charged    algorithm.Charge
}

func (c *counter) passes() bool {
	return c.delay != limiter.Never && c.delay <= c.claim.Rule.MaxWait.Microseconds()
}

func (t *step) open(claim *limiter.Claim) counter {
	c := t.find(claim)
	if claim.Rule.Gate != nil {
		if witness, ok := c.Counter.(algorithm.Witness); ok {
			witness.Begin(claim.Other)
		}
	}
	return c
}

func (t *step) find(claim *limiter.Claim) counter {
	if claim.Rule.Billed {
		return t.openBook(claim)
	}
	if found, ok := t.live(claim.Counter, claim.Rule.Algorithm).(algorithm.Counter); ok {
		return counter{Counter: found, claim: claim, now: max(t.now, found.Times().At), stored: true}
	}
	fresh := claim.Rule.Traits().NewCounter(&claim.Rule)
	*fresh.Times() = t.lifeOf(0)
	return counter{Counter: fresh, claim: claim, now: t.now}
}

func (t *step) charge(c counter, ticket limiter.ID) algorithm.Charge {
	defer t.save(c)
	return c.Charge(c.now, &c.claim.Rule, algorithm.Cost{Amount: c.claim.Cost, MaxUsage: c.claim.MaxUsage(), Ticket: ticket})
}

// save keeps a changed counter for as long as it matters.
func (t *step) save(c counter) {
	switch t.changed(); {
	case c.Times().Expires <= c.now:
		t.remove(c.claim.Counter)
	case !c.stored:
		t.put(c.claim.Counter, c.claim.Rule.Kind(), c.Counter)
	}
}
