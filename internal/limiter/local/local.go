// Package local has what a node answers without asking Redis. Each part is a limiter.Store that wraps
// another, and a check passes through them in this order:
//
//	Fallback    decides alone if the stores behind it could not
//	Leases      spends what was charged to a busy counter in advance
//	Rejections  repeats a recent rejection
package local

import (
	"context"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter"
)

// stripes is how many locks a table that checks use is spread over. An ID's first byte picks one.
const stripes = 256

// Shared is the store that all nodes count in.
type Shared interface {
	limiter.Store
	// Reaches is Healthy for the one server that has an owner's counters.
	Reaches(limiter.Owner) bool
}

// Wrap puts all three in front of shared, and starts their background work. Nodes that give the same name
// for their deployment count each other. Closing the result closes shared. now may be nil.
func Wrap(ctx context.Context, shared Shared, deployment string, now func() time.Time) *Fallback {
	nodes := Join(ctx, shared, deployment)
	leases := NewLeases(NewRejections(nodes, now), nodes.Count, now)
	fallback := NewFallback(leases, nodes.Count, shared.Reaches, now)
	leases.loops.Go(leases.keepUp)
	fallback.loops.Every(paymentInterval, fallback.payDebts)
	return fallback
}

func orWallClock(now func() time.Time) func() time.Time {
	if now == nil {
		return time.Now
	}
	return now
}
