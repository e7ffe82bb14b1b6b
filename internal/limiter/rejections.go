package limiter

import (
	"hash/maphash"
	"slices"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"
)

const (
	// rejectionLife bounds how long a refund or a reset on another node goes unseen.
	rejectionLife = 250 * time.Millisecond
	// maxRejectedClaims holds the cache to a few tens of megabytes.
	maxRejectedClaims = 100_000
)

// rejections repeats Redis's recent rejections, so that a flood costs it next to nothing.
type rejections struct {
	seed  maphash.Seed
	cache *otter.Cache[uint64, *rejection]
	// epochs advance when this node frees tokens. Scopes share them, which only costs a Redis call.
	epochs   [256]atomic.Uint64
	repeated atomic.Uint64
}

type rejection struct {
	claims   []Claim
	verdicts []Verdict
	epoch    uint64
	// Redis decided between asking and receiving. until is counted from the one and the delays from
	// the other, so a rejection is never repeated too long nor a retry advised too early.
	received, until time.Time
}

// cacheClock has the cache expire entries by the same time that their lives are measured in.
type cacheClock func() time.Time

func (now cacheClock) NowNano() int64 { return now().UnixNano() }

func (cacheClock) Tick(interval time.Duration) <-chan time.Time { return time.Tick(interval) }

func newRejections(now func() time.Time) *rejections {
	return &rejections{seed: maphash.MakeSeed(), cache: otter.Must(&otter.Options[uint64, *rejection]{
		MaximumWeight:    maxRejectedClaims,
		Weigher:          func(_ uint64, r *rejection) uint32 { return uint32(len(r.claims)) },
		ExpiryCalculator: otter.ExpiryWriting[uint64, *rejection](rejectionLife),
		Clock:            cacheClock(now),
	})}
}

// repeatable rules out checks whose answer can change at any moment, or that ask for true figures.
func repeatable(check *Check) bool {
	return check.Once == nil && !check.DryRun &&
		!slices.ContainsFunc(check.Claims, func(c Claim) bool { return c.Rule.Algorithm == Concurrency })
}

// key need not cover the rules, since a hit is compared in full.
func (r *rejections) key(claims []Claim) uint64 {
	var hash maphash.Hash
	hash.SetSeed(r.seed)
	for i := range claims {
		_, _ = hash.Write(claims[i].Counter[:]) // never fails
		maphash.WriteComparable(&hash, claims[i].Cost)
	}
	return hash.Sum64()
}

func (r *rejections) epoch(scope Scope) uint64 { return r.epochs[scope.digest[0]].Load() }

func (r *rejections) forget(scope Scope) { r.epochs[scope.digest[0]].Add(1) }

// repeat answers the check if the same one was rejected a moment ago.
func (r *rejections) repeat(check *Check, now time.Time) bool {
	if !repeatable(check) {
		return false
	}
	known, ok := r.cache.GetIfPresent(r.key(check.Claims))
	if !ok || !now.Before(known.until) || known.epoch != r.epoch(check.Scope) || !slices.Equal(known.claims, check.Claims) {
		return false
	}
	age := max(now.Sub(known.received), 0)
	verdicts := slices.Clone(known.verdicts)
	for i := range verdicts {
		verdicts[i].Delay, verdicts[i].Reset = max(verdicts[i].Delay-age, 0), max(verdicts[i].Reset-age, 0)
	}
	check.Result = Result{Verdicts: verdicts, decided: true}
	r.repeated.Add(1)
	return true
}

// remember keeps a rejection until the first of its rules might pass. The epoch is from before asking.
func (r *rejections) remember(check *Check, epoch uint64, asked, received time.Time) {
	if check.Result.Allowed || !repeatable(check) {
		return
	}
	life := rejectionLife
	for _, verdict := range check.Result.Verdicts {
		if !verdict.Allowed && !verdict.Never {
			life = min(life, verdict.Delay)
		}
	}
	r.cache.Set(r.key(check.Claims), &rejection{
		claims: slices.Clone(check.Claims), verdicts: slices.Clone(check.Result.Verdicts),
		epoch: epoch, received: received, until: asked.Add(life),
	})
}
