package limiter

import (
	"cmp"
	"context"
	"crypto/x509"
	"log/slog"
	"slices"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
)

const (
	defaultRedisTimeout = 100 * time.Millisecond
	probeInterval       = 250 * time.Millisecond
)

// RedisConfig sets up a Redis store.
type RedisConfig struct {
	URL string
	// Mode is "single", which is the default, "sentinel" or "cluster".
	Mode string
	// Authorities replace the system's for a rediss:// URL.
	Authorities *x509.CertPool
	// Timeout is how long a call may take before it counts as failed. With its time in the queue, an
	// operation waits 1.3 times as long at most.
	Timeout time.Duration
	Logger  *slog.Logger
	// Now replaces Redis's clock in the arithmetic, for replaying timelines.
	Now func() time.Time
}

// Redis is the Store that nodes share. Any failure to reach it is ErrUnavailable.
type Redis struct {
	config RedisConfig
	// redisShard is the server that the URL names first. Outside a Cluster it is the only one.
	*redisShard
	// cluster is nil in the other modes.
	cluster *cluster
	stats   callStats
	loops   *background.Group
}

// OpenRedis fails only for a wrong setting. If Redis is down, the store starts unhealthy.
func OpenRedis(config RedisConfig) (*Redis, error) {
	r, err := newRedis(config)
	if err != nil {
		return nil, err
	}
	r.probe()
	r.loops.Every(probeInterval, func(context.Context) { r.probe() })
	return r, nil
}

func newRedis(config RedisConfig) (*Redis, error) {
	config.Timeout = cmp.Or(config.Timeout, defaultRedisTimeout)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	r := &Redis{config: config, loops: background.NewGroup()}
	if err := r.connect(); err != nil {
		return nil, err
	}
	return r, nil
}

// Decide implements Store. After an error some checks are undecided: those from some point on or, in a
// Cluster, those of the shards and slots that failed.
func (r *Redis) Decide(_ context.Context, checks ...*Check) error {
	for _, check := range checks {
		check.Result.decided = false
	}
	if r.cluster != nil {
		return r.cluster.decide(checks)
	}
	for len(checks) > 0 {
		j := &job{queue: checks[0].Scope.queue, budget: newBudget(r.config.Timeout)}
		var piece []*Check
		piece, checks, j.keys = cutPiece(checks)
		j.operations = make([]operation, len(piece))
		for i, check := range piece {
			j.operations[i] = check
		}
		if err := r.batcher.do(j); err != nil {
			return err
		}
	}
	return nil
}

// cutPiece takes one turn's worth of checks from the front.
func cutPiece(checks []*Check) (piece, rest []*Check, keys int) {
	count := 0
	for ; count < len(checks) && keys < maxJobKeys; count++ {
		keys += checks[count].keys()
	}
	return checks[:count], checks[count:], keys
}

// Receipt implements Store.
func (r *Redis) Receipt(_ context.Context, ticket Ticket) (*Receipt, error) {
	op := &receiptOperation{ticket: ticket}
	err := r.do(ticket.Scope, op, 1)
	return op.receipt, err
}

// Settle implements Store.
func (r *Redis) Settle(_ context.Context, ticket Ticket, corrections []Correction) (bool, error) {
	op := &ticketOperation{code: opSettle, ticket: ticket, corrections: corrections}
	err := r.do(ticket.Scope, op, 1+len(corrections))
	return op.done, err
}

// Renew implements Store.
func (r *Redis) Renew(_ context.Context, ticket Ticket, slots []Claim) (bool, error) {
	op := &ticketOperation{code: opRenew, ticket: ticket}
	for _, claim := range slots {
		op.corrections = append(op.corrections, Correction{Claim: claim})
	}
	err := r.do(ticket.Scope, op, 1+len(slots))
	return op.done, err
}

// Reset implements Store.
func (r *Redis) Reset(_ context.Context, scope Scope, counters []ID) error {
	return r.do(scope, &resetOperation{scope, counters}, 1+len(counters))
}

// Healthy implements Store. A Cluster is healthy only if every shard is.
func (r *Redis) Healthy() bool {
	if r.cluster != nil {
		return r.cluster.healthy()
	}
	return r.healthy.Load()
}

// healthyFor is Healthy for the one shard that has the scope.
func (r *Redis) healthyFor(scope Scope) bool {
	if r.cluster == nil {
		return r.healthy.Load()
	}
	owner := r.cluster.slots.Load().ofSlot[scope.slot()]
	return owner != nil && owner.healthy.Load()
}

// anyHealthy is Healthy for a caller that has a use for one shard of several.
func (r *Redis) anyHealthy() bool {
	if r.cluster == nil {
		return r.healthy.Load()
	}
	return slices.ContainsFunc(r.cluster.slots.Load().masters, func(n *clusterNode) bool { return n.healthy.Load() })
}

// Close implements Store.
func (r *Redis) Close() error {
	r.loops.Stop()
	if r.cluster != nil {
		return r.cluster.close()
	}
	return r.client.Close()
}

// do runs one operation, whose keys must all be in scope.
func (r *Redis) do(scope Scope, op operation, keys int) error {
	j := &job{queue: scope.queue, operations: []operation{op}, keys: keys, budget: newBudget(r.config.Timeout)}
	if r.cluster != nil {
		return r.cluster.do(scope, j)
	}
	return r.batcher.do(j)
}

func (r *Redis) probe() {
	if r.cluster != nil {
		r.cluster.probe()
	} else {
		r.probeWith(NewScope("", "probe"))
	}
}
