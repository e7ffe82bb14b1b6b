package catalog

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/quota/plan"
)

// compiledInRefresh is how many bytes of one tenant's plans a refresh compiles itself. Compiling megabytes can take a
// second, for which no other tenant's edit should wait, so the rest are compiled in the background.
const compiledInRefresh = 128 << 10

type planName struct{ TenantID, Name string }

type planState struct {
	version int64
	plan    *plan.Plan
	// inForce is the version that plan was compiled from.
	inForce int64
	load    plan.Load
	// pending is set while this version is being compiled. Until then, plan is an earlier version, if there is one.
	pending *pendingPlan
}

type pendingPlan struct {
	name    planName
	slot    *atomic.Pointer[planState]
	version int64
	spec    string
	// done is closed once the version is in force, or a later one has taken its place.
	done chan struct{}
}

func (c *Cache) putPlans(rows []loadedPlan) {
	bytesOf, starting := map[string]int{}, c.revision.Load() == neverLoaded
	for i := range rows {
		row := &rows[i]
		bytesOf[row.TenantID] += len(row.Spec)
		c.putPlan(row, starting || bytesOf[row.TenantID] <= compiledInRefresh)
	}
}

func (c *Cache) putPlan(row *loadedPlan, compileNow bool) {
	name := planName{row.TenantID, row.Name}
	slot := c.plans[name]
	if slot == nil {
		slot = &atomic.Pointer[planState]{}
		slot.Store(&planState{})
		c.plans[name] = slot
	}
	state := *slot.Load()
	state.version, state.load = row.Version, nil
	switch err := decodeStored(row.Falls, &state.load); {
	case err != nil:
		c.reportUnreadable(name, err)
	case row.Spec == "":
	case compileNow:
		state.plan, state.inForce, state.pending = cmp.Or(c.compile(name, row.Spec), state.plan), row.Version, nil
	default:
		state.pending = &pendingPlan{name: name, slot: slot, version: row.Version, spec: row.Spec, done: make(chan struct{})}
		c.pending = append(c.pending, state.pending)
		signal(c.wakeCompiler)
	}
	c.storePlan(slot, &state)
}

func (c *Cache) storePlan(slot *atomic.Pointer[planState], state *planState) {
	if ended := slot.Swap(state).pending; ended != nil && ended != state.pending {
		c.pending = slices.DeleteFunc(c.pending, func(p *pendingPlan) bool { return p == ended })
		close(ended.done)
	}
}

// offer spares this node compiling again a plan that it is saving, until the returned function is called.
func (c *Cache) offer(text string, compiled *plan.Plan) (withdraw func()) {
	c.offered.Store(text, compiled)
	return func() { c.offered.Delete(text) }
}

// compile returns nil for a plan that it cannot read.
func (c *Cache) compile(name planName, text string) (compiled *plan.Plan) {
	if offered, ok := c.offered.Load(text); ok {
		return offered.(*plan.Plan)
	}
	var spec plan.Spec
	err := decodeStored(text, &spec)
	if err == nil {
		compiled, err = plan.Compile(spec)
	}
	if err != nil {
		c.reportUnreadable(name, err)
	}
	return compiled
}

func (c *Cache) reportUnreadable(name planName, err error) {
	c.logger.Error("a stored plan cannot be read; the version before it stays in force", "tenant", name.TenantID, "plan", name.Name, "error", err)
}

// compilePending compiles one plan at a time, the longest waiting first.
func (c *Cache) compilePending(ctx context.Context) {
	for {
		select {
		case <-c.wakeCompiler:
			c.compileNext(ctx)
		case <-ctx.Done():
			return
		}
	}
}

// compileNext gives up if ctx ends, which is the only way for inTurn to fail here.
func (c *Cache) compileNext(ctx context.Context) {
	var next *pendingPlan
	_ = c.inTurn(ctx, func() error {
		if len(c.pending) > 0 {
			next = c.pending[0]
		}
		return nil
	})
	if next == nil {
		return
	}
	compiled := c.compile(next.name, next.spec)
	_ = c.inTurn(ctx, func() error {
		c.install(next, compiled)
		return nil
	})
	signal(c.wakeCompiler)
}

// install also takes a version that a later one has overtaken while it was compiled, if that one is still waiting.
// Otherwise a plan that is saved faster than it compiles would never change.
func (c *Cache) install(done *pendingPlan, compiled *plan.Plan) {
	state := *done.slot.Load()
	if state.pending == done {
		state.pending = nil
	} else if state.pending == nil || state.inForce > done.version {
		return
	}
	state.plan, state.inForce = cmp.Or(compiled, state.plan), done.version
	c.storePlan(done.slot, &state)
}

// awaitPlan returns once the version of a plan that the cache has now is in force, or ctx ends.
func (c *Cache) awaitPlan(ctx context.Context, name planName) {
	var pending *pendingPlan
	_ = c.inTurn(ctx, func() error {
		if slot := c.plans[name]; slot != nil {
			pending = slot.Load().pending
		}
		return nil
	})
	if pending != nil {
		pending.await(ctx)
	}
}

func (p *pendingPlan) await(ctx context.Context) {
	select {
	case <-p.done:
	case <-ctx.Done():
	}
}

// signal wakes a loop, unless it is due to wake already.
func signal(wake chan struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}
