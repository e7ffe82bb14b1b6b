// Package ceiling keeps any one tenant from using up what all of them share.
package ceiling

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/internal/background"
)

// Guard knows each tenant's ceilings, and holds it to those on what it does through this node.
type Guard struct {
	defaults Amounts
	now      func() time.Time
	tenants  sync.Map // tenant id → *Tenant
	refused  atomic.Uint64
	loops    *background.Group
}

// NewGuard starts a guard, which runs until Close. A tenant has the defaults until it is given ceilings of its own.
func NewGuard(defaults Amounts, now func() time.Time) *Guard {
	g := &Guard{defaults: defaults, now: now, loops: background.NewGroup()}
	g.loops.Every(time.Second, func(context.Context) { g.age() })
	return g
}

// Close implements io.Closer.
func (g *Guard) Close() error {
	g.loops.Stop()
	return nil
}

// Refused counts the calls that met a ceiling on checks, counters or simulations.
func (g *Guard) Refused() uint64 { return g.refused.Load() }

// With is the ceilings of a tenant that has these of its own.
func (g *Guard) With(own Amounts) Amounts {
	all := maps.Clone(g.defaults)
	maps.Copy(all, own)
	return all
}

// Tenant returns one tenant's ceilings and use.
func (g *Guard) Tenant(id string) *Tenant {
	found, ok := g.tenants.Load(id)
	if !ok {
		fresh := &Tenant{guard: g}
		fresh.SetOwn(nil)
		found, _ = g.tenants.LoadOrStore(id, fresh)
	}
	return found.(*Tenant)
}

func (g *Guard) age() {
	now := g.now()
	for _, found := range g.tenants.Range {
		tenant := found.(*Tenant)
		tenant.footprint.age(now)
		tenant.checksLastSecond.Store(tenant.checksThisSecond.Swap(0))
	}
}
