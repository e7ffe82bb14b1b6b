package plan

import (
	"cmp"
	"math"
	"time"

	"github.com/headgate-quota/headgate/internal/clientip"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	maxProbes     = 100
	maxStrikes    = 1000
	maxBanLengths = 10
)

// GateSpec has the fields of a rule that only a breaker or a waiting room takes.
type GateSpec struct {
	// A breaker with fewer results in its period stays closed. Default 10.
	MinCalls *wire.Count `json:"min_calls,omitzero" swaggertype:"integer"`
	// The share of failed calls that opens a breaker. Default 0.5, unless only slow calls are named.
	ErrorRatio *float64 `json:"error_ratio,omitzero"`
	// A call that takes longer is slow.
	Slow *wire.Duration `json:"slow,omitzero" swaggertype:"string"`
	// The share of slow calls that opens a breaker. Default 0.5.
	SlowRatio *float64 `json:"slow_ratio,omitzero"`
	// How long a breaker stays open before it lets probes through. Default 30s.
	OpenFor *wire.Duration `json:"open_for,omitzero" swaggertype:"string"`
	// How many probes must succeed to close it. Default 1.
	Probes *wire.Count `json:"probes,omitzero" swaggertype:"integer"`
	// Visitors who come to a waiting room earlier are put in random order at this time.
	OpensAt *time.Time `json:"opens_at,omitzero" format:"date-time"`
	// How many may wait. Default 250,000, which is also the most.
	MaxQueue *wire.Count `json:"max_queue,omitzero" swaggertype:"integer"`
}

// BanSpec says when a rule bans a subject, and for how long.
type BanSpec struct {
	// How many rejections start a ban. Default 1.
	After *wire.Count `json:"after,omitzero" swaggertype:"integer"`
	// The time within which they count. Default 1m.
	Within *wire.Duration `json:"within,omitzero" swaggertype:"string"`
	// The length of each ban in turn. The last repeats.
	For []wire.Duration `json:"for" validate:"required" swaggertype:"array,string"`
} // @name Ban

// compileGate returns the rule's own limit, which for a breaker is its probes.
func (r *rule) compileGate(spec *RuleSpec) (*wire.Count, error) {
	if r.algorithm.Refusal == "" {
		return spec.Limit, nil
	}
	isBreaker := r.algorithm.Reports
	for _, f := range []givenField{
		{"count", spec.Count != nil}, {"ban", spec.Ban != nil},
		{"limit", isBreaker && spec.Limit != nil}, {"overrides", isBreaker && len(spec.Overrides) > 0}, {"adaptive", isBreaker && spec.Adaptive != nil},
	} {
		if f.given {
			return nil, invalid(f.name, "is not used by %s", r.algorithm.Name)
		}
	}
	if isBreaker {
		r.limits.Gate = spec.breaker()
		return new(valueOr(spec.Probes, 1)), spec.validateBreaker()
	}
	r.limits.Gate = &algorithm.Gate{MaxQueue: int64(valueOr(spec.MaxQueue, algorithm.MaxQueue))}
	if spec.OpensAt != nil {
		r.limits.Gate.OpensAt = max(spec.OpensAt.UnixMicro(), 0)
	}
	return spec.Limit, between("max_queue", spec.MaxQueue, 1, algorithm.MaxQueue)
}

func (g *GateSpec) breaker() *algorithm.Gate {
	share := func(ratio *float64) int64 { return max(int64(math.Round(valueOr(ratio, 0.5)*algorithm.WholeShare)), 1) }
	gate := &algorithm.Gate{MinCalls: int64(valueOr(g.MinCalls, 10)), OpenFor: time.Duration(valueOr(g.OpenFor, wire.Duration(30*time.Second)))}
	if g.Slow != nil {
		gate.Slow, gate.SlowShare = time.Duration(*g.Slow), share(g.SlowRatio)
	}
	if g.ErrorRatio != nil || g.Slow == nil {
		gate.ErrorShare = share(g.ErrorRatio)
	}
	return gate
}

func (g *GateSpec) validateBreaker() error {
	ratio := func(name string, value *float64) error {
		if value != nil && (*value <= 0 || *value > 1) {
			return invalid(name, "must be a share above 0 and up to 1, such as 0.5 for half")
		}
		return nil
	}
	if g.SlowRatio != nil && g.Slow == nil {
		return invalid("slow", "is required with slow_ratio")
	}
	return cmp.Or(
		ratio("error_ratio", g.ErrorRatio), ratio("slow_ratio", g.SlowRatio), between("min_calls", g.MinCalls, 1, 1_000_000_000),
		between("slow", g.Slow, wire.Duration(time.Millisecond), longest), between("open_for", g.OpenFor, shortest, longest),
		between("probes", g.Probes, 1, maxProbes),
	)
}

func (r *rule) compileBan(spec *RuleSpec) error {
	ban := spec.Ban
	if ban == nil {
		return nil
	}
	r.ban = &algorithm.Rule{
		Algorithm: algorithm.Ban, Limit: int64(valueOr(ban.After, 1)), Period: time.Duration(valueOr(ban.Within, wire.Duration(time.Minute))),
		Gate: &algorithm.Gate{},
	}
	err := cmp.Or(between("after", ban.After, 1, maxStrikes), between("within", ban.Within, shortest, longest))
	if len(ban.For) == 0 || len(ban.For) > maxBanLengths {
		return within(invalid("for", `must list 1 to %d lengths, such as ["1m", "1h"]`, maxBanLengths), "ban")
	}
	for _, length := range ban.For {
		r.ban.Gate.Lengths, err = append(r.ban.Gate.Lengths, time.Duration(length)), cmp.Or(err, between("for", &length, shortest, longest))
	}
	return within(err, "ban")
}

// banOn is the claim that guards one of the rule's own.
func (r *rule) banOn(claim *limiter.Claim, owner *limiter.Owner) limiter.Claim {
	return limiter.Claim{
		Counter: owner.In(r.scope).ID("ban", string(claim.Counter[:])), Other: claim.Counter, Scope: r.scope, Rule: *r.ban, Role: claim.Role,
	}
}

// visitorOf is zero for a check with neither a user nor an address.
func (r *rule) visitorOf(subject *binding, owner *limiter.Owner) limiter.ID {
	for _, f := range []field{{kind: fieldUser}, {kind: fieldIP, number: clientip.SubscriberBits}} {
		if value := subject.counted(f); value != "" {
			return owner.ID("visitor", f.String(), value)
		}
	}
	return limiter.ID{}
}
