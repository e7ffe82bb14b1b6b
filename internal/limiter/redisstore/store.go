// Package redisstore keeps counters in Redis, where all nodes share them.
//
// Whatever a caller asks becomes an operation. route.go hands operations to the batcher of the server
// that has their keys, shard.go sends each batch as one run of the script, and the reply fills them in.
package redisstore

import (
	"cmp"
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
)

const (
	defaultTimeout = 100 * time.Millisecond
	upkeepInterval = 250 * time.Millisecond
)

// Config sets up a Store. With its time in the queue, an operation waits 1.3 times the Timeout at most.
type Config struct {
	redisconn.Config
	// Now replaces Redis's clock in the arithmetic, for tests.
	Now func() time.Time
}

// Store is the limiter.Store that nodes share.
type Store struct {
	config  Config
	servers *redisconn.Deployment[shard]
	proofs  proofs
	loops   *background.Group

	calls                [len(limiter.Stats{}.Calls)]atomic.Uint64
	operations, failures atomic.Uint64
}

// New fails only for a wrong setting. It makes no call to Redis: Start does.
func New(config Config) (s *Store, err error) {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	s = &Store{config: config, loops: background.NewGroup()}
	s.servers, err = redisconn.Open(config.Config, s.newShard)
	return s, err
}

// Start begins the background work. If Redis is down, the store starts unhealthy.
func (s *Store) Start() {
	s.Probe()
	s.loops.Every(upkeepInterval, func(context.Context) { s.Probe() })
	s.loops.Every(upkeepInterval, func(context.Context) { s.followUpSettlements() })
}

// Decide implements limiter.Store.
func (s *Store) Decide(_ context.Context, checks ...*limiter.Check) {
	operations := make([]operation, len(checks))
	for i, check := range checks {
		operations[i] = (*checkOperation)(check)
	}
	s.run(operations...)
}

// Reset implements limiter.Store.
func (s *Store) Reset(_ context.Context, owner limiter.Owner, claims []limiter.Claim) error {
	owners, tenants := newReset(owner), newReset(owner.In(limiter.TenantScope))
	ownersInPart, tenantsInPart := &restart{errand: owners.errand}, &restart{errand: tenants.errand}
	for _, claim := range claims {
		whole, inPart := owners, ownersInPart
		if claim.Scope == limiter.TenantScope {
			whole, inPart = tenants, tenantsInPart
		}
		if claim.Rule.Billed || claim.Leaves() {
			inPart.claims, inPart.keys = append(inPart.claims, claim), inPart.keys+syncKeys
		} else {
			whole.ids, whole.keys = append(whole.ids, claim.Counter), whole.keys+1
		}
	}
	if s.run(owners, ownersInPart); owners.err == nil && len(tenants.ids)+len(tenantsInPart.claims) > 0 {
		s.run(tenants, tenantsInPart)
	}
	return cmp.Or(owners.err, ownersInPart.err, tenants.err, tenantsInPart.err)
}

// Healthy implements limiter.Store. A Cluster is healthy only if every shard is.
func (s *Store) Healthy() bool { return s.servers.Healthy() }

// Reaches is Healthy for the one server that has an owner's counters.
func (s *Store) Reaches(owner limiter.Owner) bool {
	master := s.servers.At(s.slotOf(owner))
	return master != nil && master.Healthy()
}

// Stats implements limiter.Store.
func (s *Store) Stats() limiter.Stats {
	stats := limiter.Stats{Operations: s.operations.Load(), Failures: s.failures.Load()}
	for i := range stats.Calls {
		stats.Calls[i] = s.calls[i].Load()
	}
	return stats
}

// Close implements limiter.Store.
func (s *Store) Close() error {
	s.loops.Stop()
	return s.servers.Close()
}
