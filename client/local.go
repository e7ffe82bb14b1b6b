package client

import (
	"hash/maphash"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// localGeneration bounds memory: a subject is forgotten once up to twice as many others have come since.
const localGeneration = 50_000

// localLimit has a token bucket for each user, or else each address.
type localLimit struct {
	limit  int
	period time.Duration
	seed   maphash.Seed

	mu            sync.Mutex
	recent, older map[uint64]*rate.Limiter
}

func (l *localLimit) decide(check *Check) Decision {
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket, now := l.bucketOf(check), time.Now()
	if missing := 1 - bucket.TokensAt(now); missing > 0 {
		retry := max(time.Duration(missing*float64(l.period)/float64(l.limit)), time.Millisecond)
		return Decision{Reason: RateLimited, RetryAfter: retry, Header: http.Header{"Retry-After": {seconds(retry)}}}
	}
	if !check.DryRun && (check.Cost == nil || *check.Cost != 0) {
		bucket.AllowN(now, 1)
	}
	return Decision{Allowed: true}
}

func (l *localLimit) bucketOf(check *Check) *rate.Limiter {
	subject := [2]string{check.User}
	if check.User == "" {
		subject[1] = parseAddress(check.IP).String()
	}
	id := maphash.Comparable(l.seed, subject)
	if bucket := l.recent[id]; bucket != nil {
		return bucket
	}
	bucket := l.older[id]
	if bucket == nil {
		bucket = rate.NewLimiter(rate.Limit(float64(l.limit)/l.period.Seconds()), l.limit)
	}
	if l.recent == nil || len(l.recent) >= localGeneration {
		l.recent, l.older = map[uint64]*rate.Limiter{}, l.recent
	}
	l.recent[id] = bucket
	return bucket
}
