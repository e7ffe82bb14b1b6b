package ceiling

import (
	"cmp"
	"maps"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/headgate-quota/headgate/internal/fault"
)

// Tenant is one tenant's ceilings, and its use of this node.
type Tenant struct {
	guard                              *Guard
	inForce                            atomic.Pointer[inForce]
	checksThisSecond, checksLastSecond atomic.Int64
	simulations                        atomic.Int64
	footprint                          footprint
}

// inForce is replaced whole when the operator changes a tenant's ceilings. It has ready what every check needs.
type inForce struct {
	own       Amounts
	checks    *rate.Limiter
	fullBytes int64
}

// SetOwn gives the tenant these ceilings in place of the defaults, and the defaults for the rest.
func (t *Tenant) SetOwn(own Amounts) {
	if present := t.inForce.Load(); present != nil && maps.Equal(present.own, own) {
		return
	}
	all := t.guard.With(own)
	t.inForce.Store(&inForce{
		own: own, checks: rate.NewLimiter(rate.Limit(all[ChecksPerSecond]), all[ChecksPerSecond]),
		fullBytes: int64(all[Counters]-1)*CounterBytes + CounterBytes/2,
	})
}

// Most is the tenant's ceiling.
func (t *Tenant) Most(name Name) int {
	return cmp.Or(t.inForce.Load().own[name], t.guard.defaults[name])
}

// Reached is the refusal of a call that would take the tenant past a ceiling. what is the ceiling's unit.
func (t *Tenant) Reached(name Name, what string) error {
	if own, has := t.inForce.Load().own[name]; has {
		return fault.New(fault.Ceiling, "this server's operator allows your tenant %d %s (in place of HEADGATE_%s); this is no limit of your plans", own, what, name.Setting())
	}
	return fault.New(fault.Ceiling, "this server allows a tenant %d %s (HEADGATE_%s); this is no limit of your plans", t.Most(name), what, name.Setting())
}

func (t *Tenant) refuse(name Name, what string) error {
	t.guard.refused.Add(1)
	return t.Reached(name, what)
}

// UseOfNode has the tenant's use of the ceilings that hold on each node apart.
func (t *Tenant) UseOfNode() Amounts {
	return Amounts{
		ChecksPerSecond: int(t.checksLastSecond.Load()), Simulations: int(t.simulations.Load()),
		Counters: int(max(t.footprint.total.Load()+CounterBytes/2, 0) / CounterBytes),
	}
}

// Admit takes some checks, or other calls to the counter store, out of the tenant's rate.
func (t *Tenant) Admit(checks int, now time.Time) error {
	if !t.inForce.Load().checks.AllowN(now, checks) {
		return t.refuse(ChecksPerSecond, "checks a second on each node")
	}
	t.checksThisSecond.Add(int64(checks))
	return nil
}

// Simulate runs work unless the tenant has too many simulations running or waiting.
func (t *Tenant) Simulate(work func() error) error {
	defer t.simulations.Add(-1)
	if t.simulations.Add(1) > int64(t.Most(Simulations)) {
		return t.refuse(Simulations, "simulations at once")
	}
	return work()
}
