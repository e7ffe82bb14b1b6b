package preview

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	period = int64(5 * time.Minute / time.Microsecond)
	// gapMargin starts a gap early, to cover checks that began before recording paused but are reported after it.
	gapMargin = int64(100 * time.Millisecond / time.Microsecond)
	// trimsPerBound makes a node trim each time that it has saved an eighth of PlanKept, so it overshoots by no more.
	trimsPerBound = 8
)

// tenantBuffer holds one tenant's recorded checks until they are saved, and counts them against the period's budget.
type tenantBuffer struct {
	store    *Store
	tenantID string
	// plans has a *planBuffer for each plan's name. It changes only under mu.
	plans sync.Map

	mu        sync.Mutex
	removed   bool
	periodEnd int64
	spent     int64
	pending   int64
	// untilTrim is the weight that may be saved before the tenant's rows are trimmed again.
	untilTrim int64
}

// planBuffer is one plan's part of a tenantBuffer, whose lock guards all but pausedUntil.
type planBuffer struct {
	pausedUntil atomic.Int64
	spent       int64
	blocks      []*block
	gap         *interval
}

func newTenantBuffer(store *Store, tenantID string) *tenantBuffer {
	return &tenantBuffer{store: store, tenantID: tenantID}
}

// paused reports whether the plan's budget is spent. It takes no lock, since under heavy traffic most checks stop here.
func (r *tenantBuffer) paused(plan string, at int64) bool {
	found, ok := r.plans.Load(plan)
	return ok && at < found.(*planBuffer).pausedUntil.Load()
}

// record reports false if a flush has just removed this buffer, in which case the caller makes a new one.
func (r *tenantBuffer) record(plan string, at int64, add func(*block)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.removed {
		return false
	}
	if at >= r.periodEnd {
		r.startPeriod(at)
	}
	t := r.bufferOf(plan)
	if !r.hasRoom(t) {
		t.pause(at, r.periodEnd)
		return true
	}
	b := t.blockFor(at)
	before := b.weight()
	add(b)
	added := b.weight() - before
	t.spent, r.spent, r.pending = t.spent+added, r.spent+added, r.pending+added
	r.store.pending.Add(added)
	return true
}

func (r *tenantBuffer) startPeriod(at int64) {
	r.periodEnd, r.spent = at-at%period+period, 0
	for plan, found := range r.plans.Range {
		t := found.(*planBuffer)
		if t.spent = 0; t.blocks == nil && t.gap == nil {
			r.plans.Delete(plan)
		}
	}
}

func (r *tenantBuffer) bufferOf(plan string) *planBuffer {
	found, ok := r.plans.Load(plan)
	if !ok {
		found = &planBuffer{}
		r.plans.Store(plan, found)
	}
	return found.(*planBuffer)
}

func (r *tenantBuffer) hasRoom(t *planBuffer) bool {
	bounds := &r.store.config.Bounds
	return t.spent < bounds.PlanBudget && r.spent < bounds.TenantBudget &&
		r.pending < bounds.TenantPending && r.store.pending.Load() < bounds.NodePending
}

// pause stops recording until a time, and notes the gap. It widens an unsaved gap in place of adding one, so that
// an outage of the database cannot make memory grow.
func (t *planBuffer) pause(at, until int64) {
	if t.gap == nil {
		t.gap = &interval{from: at - gapMargin}
	}
	t.gap.to = until - 1
	t.pausedUntil.Store(until)
}

func (t *planBuffer) blockFor(at int64) *block {
	if len(t.blocks) == 0 || !t.blocks[len(t.blocks)-1].takes(at) {
		t.blocks = append(t.blocks, newBlock(at))
	}
	return t.blocks[len(t.blocks)-1]
}

// take empties the buffer into rows. If there are none and its period is over, it accepts no more checks.
func (r *tenantBuffer) take(now int64) (rows []row, trim, removed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for plan, found := range r.plans.Range {
		t := found.(*planBuffer)
		if t.gap != nil {
			rows = append(rows, gapRow(r.tenantID, plan.(string), *t.gap))
		}
		for _, b := range t.blocks {
			rows = append(rows, row{TenantID: r.tenantID, Plan: plan.(string), StartsAt: b.from, EndsAt: b.to, Weight: b.weight(), Data: b.data})
		}
		t.blocks, t.gap = nil, nil
	}
	if r.untilTrim -= r.pending; r.untilTrim < 0 {
		trim, r.untilTrim = true, r.store.config.Bounds.PlanKept/trimsPerBound
	}
	r.store.pending.Add(-r.pending)
	r.pending, r.removed = 0, len(rows) == 0 && now >= r.periodEnd
	return rows, trim, r.removed
}
