// Package ceiling keeps any one tenant from using up what all of them share.
package ceiling

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/fault"
)

// Limits are the operator's ceilings on what each tenant does through one node.
type Limits struct {
	ChecksPerSecond int
	// Counters takes in tickets and idempotency records too.
	Counters    int
	Simulations int
}

// Reached is the refusal of a call that would take a tenant past the ceiling that a setting names.
func Reached(setting string, most int, what string) error {
	return fault.New(fault.Ceiling, "this server allows a tenant %d %s (HEADGATE_%s); this is no limit of your plans", most, what, setting)
}

// Guard holds each tenant to the Limits.
type Guard struct {
	limits  Limits
	now     func() time.Time
	tenants sync.Map // tenant id → *Tenant
	refused atomic.Uint64
	loops   *background.Group
}

// Tenant is one tenant's use of a node.
type Tenant struct {
	guard       *Guard
	checks      *rate.Limiter
	simulations atomic.Int64
	footprint   footprint
}

// NewGuard starts a guard, which runs until Close.
func NewGuard(limits Limits, now func() time.Time) *Guard {
	g := &Guard{limits: limits, now: now, loops: background.NewGroup()}
	g.loops.Every(time.Second, func(context.Context) { g.age() })
	return g
}

// Close implements io.Closer.
func (g *Guard) Close() error {
	g.loops.Stop()
	return nil
}

// Refused counts the calls that met a ceiling.
func (g *Guard) Refused() uint64 { return g.refused.Load() }

// Tenant returns one tenant's use.
func (g *Guard) Tenant(id string) *Tenant {
	found, ok := g.tenants.Load(id)
	if !ok {
		perSecond := g.limits.ChecksPerSecond
		found, _ = g.tenants.LoadOrStore(id, &Tenant{guard: g, checks: rate.NewLimiter(rate.Limit(perSecond), perSecond)})
	}
	return found.(*Tenant)
}

func (g *Guard) age() {
	now := g.now()
	for _, found := range g.tenants.Range {
		found.(*Tenant).footprint.age(now)
	}
}

func (t *Tenant) refuse(setting string, most int, what string) error {
	t.guard.refused.Add(1)
	return Reached(setting, most, what)
}

// Admit takes some checks, or other calls to the counter store, out of the tenant's rate.
func (t *Tenant) Admit(checks int, now time.Time) error {
	if t.checks.AllowN(now, checks) {
		return nil
	}
	return t.refuse("TENANT_CHECKS_PER_SECOND", t.guard.limits.ChecksPerSecond, "checks a second on each node")
}

// Simulate runs work unless the tenant has too many simulations running or waiting.
func (t *Tenant) Simulate(work func() error) error {
	defer t.simulations.Add(-1)
	if most := t.guard.limits.Simulations; t.simulations.Add(1) > int64(most) {
		return t.refuse("TENANT_SIMULATIONS", most, "simulations at once")
	}
	return work()
}
