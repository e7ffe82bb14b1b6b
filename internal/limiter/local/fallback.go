package local

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
)

const (
	// fallbackEntries is smaller than the embedded store's cap: an outage must not also exhaust memory.
	fallbackEntries = 500_000
	maxReadings     = 200_000
	// shareRetry is advised for a cost that fits the limit but not this node's share of it.
	shareRetry = time.Second
)

// Fallback decides, by each check's FailurePolicy, what the store that it wraps was unavailable for. What
// it admits to durable counters is a debt, which debts.go pays when that store is back.
type Fallback struct {
	limiter.Store
	nodes   func() int64
	reaches func(limiter.Owner) bool
	now     func() time.Time
	own     *memstore.Store
	// readings has what the store last said of each durable counter.
	readings *otter.Cache[limiter.ID, *reading]
	debts    debts
	loops    *background.Group
}

// reading is changed in place, since replacing an entry of the cache would slow every check.
type reading struct {
	used, ends atomic.Int64
	// room is for a rule with credits or overage, whose usage does not tell.
	room atomic.Int64
}

// NewFallback wraps a store. nodes tells how many share it, and reaches whether the server with an owner's
// counters is up. now may be nil.
func NewFallback(store limiter.Store, nodes func() int64, reaches func(limiter.Owner) bool, now func() time.Time) *Fallback {
	return &Fallback{
		Store: store, nodes: nodes, reaches: reaches, now: orWallClock(now), loops: background.NewGroup(),
		own:      memstore.New(memstore.Config{Now: now, MaxEntries: fallbackEntries}),
		readings: otter.Must(&otter.Options[limiter.ID, *reading]{MaximumSize: maxReadings}),
	}
}

// Decide implements limiter.Store.
func (f *Fallback) Decide(ctx context.Context, checks ...*limiter.Check) {
	asked, skips := checks, func(check *limiter.Check) bool { return check.SkipRedis }
	if slices.ContainsFunc(checks, skips) {
		asked = slices.DeleteFunc(slices.Clone(checks), skips)
	}
	f.Store.Decide(ctx, asked...)
	for _, check := range checks {
		if check.SkipRedis || errors.Is(check.Err, limiter.ErrUnavailable) {
			f.decideAlone(ctx, check)
		} else {
			f.learn(check)
		}
	}
}

func (f *Fallback) learn(check *limiter.Check) {
	if check.Err != nil || check.Result.Replay != nil || check.Result.Degraded {
		return
	}
	for i, verdict := range check.Result.Verdicts {
		if claim := &check.Claims[i]; claim.Rule.Traits().Durable {
			last, known := f.readings.GetIfPresent(claim.Counter)
			if !known {
				last, _ = f.readings.SetIfAbsent(claim.Counter, &reading{})
			}
			last.used.Store(verdict.Used)
			last.room.Store(claim.Remaining(&verdict))
			last.ends.Store(f.now().Add(verdict.Reset).UnixMicro())
		}
	}
}

// lastKnown is a durable counter's usage before the outage, and the end of its cycle.
func (f *Fallback) lastKnown(claim *limiter.Claim) (used int64, ends time.Time) {
	now := f.now()
	if last, ok := f.readings.GetIfPresent(claim.Counter); ok && last.ends.Load() > now.UnixMicro() {
		return last.used.Load(), time.UnixMicro(last.ends.Load())
	}
	return 0, claim.Rule.Calendar.End(now)
}

// knownRoom is what a durable counter had room for before the outage. Credits count only if this node has seen them.
func (f *Fallback) knownRoom(claim *limiter.Claim) int64 {
	used, _ := f.lastKnown(claim)
	if last, ok := f.readings.GetIfPresent(claim.Counter); ok && claim.Rule.HasDetail() {
		if ended := used == 0; ended {
			return max(last.room.Load(), claim.Rule.Capacity())
		}
		return last.room.Load()
	}
	return claim.Rule.Remaining(used)
}

// unbilled makes a claim on a ledger into one on a plain calendar. The node's own counters are only a share, and
// the ledger hears of their usage as debts.
func unbilled(claim limiter.Claim) limiter.Claim {
	rule := &claim.Rule
	if rule.Credits {
		claim.Other = limiter.ID{}
	}
	rule.Limit, rule.Overage, rule.Billed, rule.Credits = rule.Limit+rule.Overage, 0, false, false
	return claim
}

func (f *Fallback) resetOwn(ctx context.Context, owner limiter.Owner, claims []limiter.Claim) {
	for _, claim := range claims {
		_ = f.own.Reset(ctx, owner, []limiter.Claim{unbilled(claim)}) // never fails
	}
}

func (f *Fallback) decideAlone(ctx context.Context, check *limiter.Check) {
	if check.OnFailure == limiter.Deny && slices.ContainsFunc(check.Claims, func(c limiter.Claim) bool { return c.Role == limiter.Enforce }) {
		check.Result, check.Err = limiter.Result{}, limiter.ErrUnavailable
		return
	}
	own := *check
	own.Claims = slices.Clone(check.Claims)
	for i := range own.Claims {
		own.Claims[i] = f.narrowed(&check.Claims[i], check.OnFailure)
	}
	f.own.Decide(ctx, &own)
	check.Result, check.Err, check.Result.Degraded = own.Result, nil, true
	if len(check.Result.Verdicts) != len(check.Claims) {
		return // the replay of a different check
	}
	charged := check.Result.Allowed && check.Result.Replay == nil && !check.DryRun
	for i := range check.Claims {
		claim, verdict := &check.Claims[i], &check.Result.Verdicts[i]
		if f.restate(verdict, claim, &own.Claims[i]); charged && verdict.Allowed {
			f.owe(check.Owner, claim)
		}
	}
}

// narrowed makes a claim on a shared counter into one on this node's own.
func (f *Fallback) narrowed(whole *limiter.Claim, policy limiter.FailurePolicy) limiter.Claim {
	claim := unbilled(*whole)
	switch rule, nodes := &claim.Rule, f.nodes(); {
	case whole.Need() == limiter.Never, claim.Role == limiter.Force:
	case policy != limiter.Share:
		claim.Role = limiter.Fill
	case rule.Traits().Durable:
		rule.Limit = algorithm.CeilDiv(f.knownRoom(whole), nodes)
	default:
		rule.Limit, rule.Burst = algorithm.CeilDiv(rule.Limit, nodes), algorithm.CeilDiv(rule.Burst, nodes)
	}
	return claim
}

// restate puts a verdict on this node's share in terms of the whole limit. With a limit of 10, a share of
// 4 and 1 of that used, the caller is told that 7 are used, and so that 3 remain.
func (f *Fallback) restate(verdict *limiter.Verdict, whole, share *limiter.Claim) {
	verdict.Used += whole.Rule.Capacity() - share.Rule.Capacity()
	if !verdict.Never || whole.Need() == limiter.Never {
		return
	}
	verdict.Never, verdict.Delay = false, shareRetry
	if whole.Rule.Traits().Durable && share.Rule.Limit == 0 && !whole.Rule.Credits {
		_, ends := f.lastKnown(whole)
		verdict.Reset = ends.Sub(f.now())
		verdict.Delay = verdict.Reset
	}
}

// issuer is the store that has a ticket. One issued in an outage can be settled on its own node, or a
// concurrency rule would pass only one round of checks for each TTL until Redis is back.
func (f *Fallback) issuer(ctx context.Context, owner limiter.Owner, id limiter.ID) limiter.Store {
	if ticket, _ := f.own.Ticket(ctx, owner, id); ticket != nil {
		return f.own
	}
	return f.Store
}

// Ticket implements limiter.Store.
func (f *Fallback) Ticket(ctx context.Context, owner limiter.Owner, id limiter.ID) (*limiter.Ticket, error) {
	return f.issuer(ctx, owner, id).Ticket(ctx, owner, id)
}

// Renew implements limiter.Store.
func (f *Fallback) Renew(ctx context.Context, owner limiter.Owner, ticket limiter.Ticket, slots []limiter.Claim) (bool, error) {
	return f.issuer(ctx, owner, ticket.ID).Renew(ctx, owner, ticket, slots)
}

// Amend implements limiter.Store.
func (f *Fallback) Amend(ctx context.Context, owner limiter.Owner, id limiter.ID, old, memo []byte) (bool, error) {
	return f.issuer(ctx, owner, id).Amend(ctx, owner, id, old, memo)
}

// Settle implements limiter.Store.
func (f *Fallback) Settle(ctx context.Context, settlement limiter.Settlement) (bool, error) {
	if f.issuer(ctx, settlement.Owner, settlement.Ticket) == f.Store {
		return f.Store.Settle(ctx, settlement)
	}
	own := limiter.Settlement{Owner: settlement.Owner, Ticket: settlement.Ticket}
	for _, correction := range settlement.Corrections {
		own.Corrections = append(own.Corrections, limiter.Correction{Claim: unbilled(correction.Claim), Mark: correction.Mark})
	}
	if settled, _ := f.own.Settle(ctx, own); !settled {
		return false, nil
	}
	for _, correction := range settlement.Corrections {
		// A refund goes only into the cycle that was charged, whose end is its mark.
		if correction.Claim.Cost > 0 || f.now().UnixMicro() < correction.Mark {
			f.owe(settlement.Owner, &correction.Claim)
		}
	}
	return true, nil
}

// Reset implements limiter.Store.
func (f *Fallback) Reset(ctx context.Context, owner limiter.Owner, claims []limiter.Claim) error {
	if err := f.Store.Reset(ctx, owner, claims); err != nil {
		// A visitor who leaves during an outage frees a seat in this node's own room. A record may be its own too.
		f.resetOwn(ctx, owner, slices.DeleteFunc(slices.Clone(claims), func(c limiter.Claim) bool { return !c.Leaves() && !c.IsRecord() }))
		return err
	}
	for _, claim := range claims {
		f.readings.Invalidate(claim.Counter)
		f.debts.forgive(claim.Counter)
	}
	f.resetOwn(ctx, owner, claims)
	return nil
}

// Stats implements limiter.Store.
func (f *Fallback) Stats() limiter.Stats {
	stats, own := f.Store.Stats(), f.own.Stats()
	stats.Entries, stats.Evicted = own.Entries, own.Evicted
	return stats
}

// Close implements limiter.Store. Debts that HandOverDebts has not taken are lost.
func (f *Fallback) Close() error {
	f.loops.Stop()
	f.readings.StopAllGoroutines()
	return errors.Join(f.Store.Close(), f.own.Close())
}

// Nodes is how many nodes were last known to share the store.
func (f *Fallback) Nodes() int64 { return f.nodes() }
