package local

import (
	"context"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

const (
	// rejectionLife bounds how long a refund or a reset on another node goes unseen.
	rejectionLife = 250 * time.Millisecond
	// maxRejectedClaims holds the cache to a few tens of megabytes.
	maxRejectedClaims = 100_000
)

// Rejections repeats the recent rejections of the store that it wraps, so that a flood costs that store
// next to nothing.
type Rejections struct {
	limiter.Store
	now   func() time.Time
	seed  maphash.Seed
	cache *otter.Cache[uint64, *rejection]
	// refunds counts the times that this node has freed room in a counter, by the start of its ID. A
	// rejection is void once that count has moved. Counters that share a count only cost a call to Redis.
	refunds  [1 << 16]atomic.Uint32
	repeated atomic.Uint64
}

type rejection struct {
	claims   []limiter.Claim
	verdicts []limiter.Verdict
	refunds  uint32
	// Redis decided at some moment between being asked and its answer being received. until is counted
	// from the first and the delays from the second, so a rejection is never repeated too long nor a retry
	// advised too early.
	received, until time.Time
}

// cacheClock has the cache expire entries by the same time that their lives are measured in.
type cacheClock func() time.Time

func (now cacheClock) NowNano() int64 { return now().UnixNano() }

func (cacheClock) Tick(interval time.Duration) <-chan time.Time { return time.Tick(interval) }

// NewRejections wraps a store. now may be nil.
func NewRejections(store limiter.Store, now func() time.Time) *Rejections {
	now = orWallClock(now)
	return &Rejections{Store: store, now: now, seed: maphash.MakeSeed(), cache: otter.Must(&otter.Options[uint64, *rejection]{
		MaximumWeight:    maxRejectedClaims,
		Weigher:          func(_ uint64, r *rejection) uint32 { return uint32(len(r.claims)) },
		ExpiryCalculator: otter.ExpiryWriting[uint64, *rejection](rejectionLife),
		Clock:            cacheClock(now),
	})}
}

// Decide implements limiter.Store.
func (r *Rejections) Decide(ctx context.Context, checks ...*limiter.Check) {
	var unknown []*limiter.Check
	asked, refunds := r.now(), make([]uint32, 0, 1)
	for _, check := range checks {
		if count := r.refundsTo(check.Claims); !r.repeat(check, count, asked) {
			unknown, refunds = append(unknown, check), append(refunds, count)
		}
	}
	if len(unknown) > 0 {
		r.Store.Decide(ctx, unknown...)
	}
	for i, check := range unknown {
		if check.Err == nil && !check.Result.Allowed && !check.Result.Degraded && repeatable(check) && !countsTowardBan(check) {
			r.remember(check, refunds[i], asked)
		}
	}
}

// repeatable rules out checks whose answer can change at any moment, or that ask for true figures.
func repeatable(check *limiter.Check) bool {
	for i := range check.Claims {
		if check.Claims[i].Rule.Traits().TakesTicket {
			return false
		}
	}
	return check.Idempotency == nil && !check.DryRun
}

// countsTowardBan keeps each rejection going to the store until the subject is banned. From then on they are repeated.
func countsTowardBan(check *limiter.Check) bool {
	for i, verdict := range check.Result.Verdicts {
		if check.Claims[i].Rule.Algorithm == algorithm.Ban && verdict.Detail.Ban().Struck {
			return true
		}
	}
	return false
}

// key need not cover the rules, since a hit is compared in full.
func (r *Rejections) key(claims []limiter.Claim) (key uint64) {
	for i := range claims {
		counter, other := binary.LittleEndian.Uint64(claims[i].Counter[:]), binary.LittleEndian.Uint64(claims[i].Other[:])
		key = maphash.Comparable(r.seed, [...]uint64{key, counter ^ other, uint64(claims[i].Cost)})
	}
	return key
}

// repeat answers the check if the same one was rejected a moment ago.
func (r *Rejections) repeat(check *limiter.Check, refunds uint32, now time.Time) bool {
	known, ok := r.cache.GetIfPresent(r.key(check.Claims))
	if !ok || !now.Before(known.until) || known.refunds != refunds || !repeatable(check) || !slices.Equal(known.claims, check.Claims) {
		return false
	}
	age, verdicts := max(now.Sub(known.received), 0), slices.Clone(known.verdicts)
	for i := range verdicts {
		verdicts[i].Delay, verdicts[i].Reset = max(verdicts[i].Delay-age, 0), max(verdicts[i].Reset-age, 0)
	}
	check.Result, check.Err = limiter.Result{Verdicts: verdicts}, nil
	r.repeated.Add(1)
	return true
}

// remember keeps a rejection until the first of its rules might pass. refunds was read before asking.
func (r *Rejections) remember(check *limiter.Check, refunds uint32, asked time.Time) {
	life := rejectionLife
	for _, verdict := range check.Result.Verdicts {
		if !verdict.Allowed && !verdict.Never {
			life = min(life, verdict.Delay)
		}
	}
	r.cache.Set(r.key(check.Claims), &rejection{
		claims: slices.Clone(check.Claims), verdicts: slices.Clone(check.Result.Verdicts),
		refunds: refunds, received: r.now(), until: asked.Add(life),
	})
}

func (r *Rejections) refundCount(claim *limiter.Claim) *atomic.Uint32 {
	return &r.refunds[binary.LittleEndian.Uint16(claim.Counter[:])]
}

func (r *Rejections) refundsTo(claims []limiter.Claim) (sum uint32) {
	for i := range claims {
		sum += r.refundCount(&claims[i]).Load()
	}
	return sum
}

// Settle implements limiter.Store.
func (r *Rejections) Settle(ctx context.Context, settlement limiter.Settlement) (bool, error) {
	settled, err := r.Store.Settle(ctx, settlement)
	for i := range settlement.Corrections {
		if claim := &settlement.Corrections[i].Claim; claim.Cost < 0 {
			r.refundCount(claim).Add(1)
		}
	}
	return settled, err
}

// Reset implements limiter.Store.
func (r *Rejections) Reset(ctx context.Context, owner limiter.Owner, claims []limiter.Claim) error {
	err := r.Store.Reset(ctx, owner, claims)
	for i := range claims {
		r.refundCount(&claims[i]).Add(1)
	}
	return err
}

// Stats implements limiter.Store.
func (r *Rejections) Stats() limiter.Stats {
	stats := r.Store.Stats()
	stats.Repeated = r.repeated.Load()
	return stats
}

// Close implements limiter.Store.
func (r *Rejections) Close() error {
	r.cache.StopAllGoroutines()
	return r.Store.Close()
}
