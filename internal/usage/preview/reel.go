package preview

import (
	"sync"
	"sync/atomic"
	"time"
)

const (
	period = int64(5 * time.Minute / time.Microsecond)
	// inFlight starts a gap early, for the checks that began before the cut but are heard of after it.
	inFlight = int64(100 * time.Millisecond / time.Microsecond)
	// trimsPerBound keeps the database within an eighth of its bounds for each node.
	trimsPerBound = 8
)

// reel is one tenant's recording on this node.
type reel struct {
	store    *Store
	tenantID string
	// tapes has a *tape for each plan. It changes only under mu.
	tapes sync.Map

	mu        sync.Mutex
	retired   bool
	periodEnd int64
	spent     int64
	pending   int64
	// untilTrim is the weight that may be saved before the tenant's rows are trimmed again.
	untilTrim int64
}

// tape is one plan's part of a reel, whose lock guards all but pausedUntil.
type tape struct {
	pausedUntil atomic.Int64
	spent       int64
	blocks      []*block
	gap         *interval
}

func newReel(store *Store, tenantID string) *reel { return &reel{store: store, tenantID: tenantID} }

// paused takes no lock, since heavy traffic spends most of its time here.
func (r *reel) paused(plan string, at int64) bool {
	found, ok := r.tapes.Load(plan)
	return ok && at < found.(*tape).pausedUntil.Load()
}

// record reports false if the reel has retired, and another must take its place.
func (r *reel) record(plan string, at int64, add func(*block)) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.retired {
		return false
	}
	if at >= r.periodEnd {
		r.startPeriod(at)
	}
	t := r.tapeOf(plan)
	if !r.hasRoom(t) {
		t.cut(at, r.periodEnd)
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

func (r *reel) startPeriod(at int64) {
	r.periodEnd, r.spent = at-at%period+period, 0
	for plan, found := range r.tapes.Range {
		t := found.(*tape)
		if t.spent = 0; t.blocks == nil && t.gap == nil {
			r.tapes.Delete(plan)
		}
	}
}

func (r *reel) tapeOf(plan string) *tape {
	found, ok := r.tapes.Load(plan)
	if !ok {
		found = &tape{}
		r.tapes.Store(plan, found)
	}
	return found.(*tape)
}

func (r *reel) hasRoom(t *tape) bool {
	bounds := &r.store.config.Bounds
	return t.spent < bounds.PlanBudget && r.spent < bounds.TenantBudget &&
		r.pending < bounds.TenantPending && r.store.pending.Load() < bounds.NodePending
}

// cut widens a gap that is still unsaved, so that an outage cannot make memory grow.
func (t *tape) cut(at, until int64) {
	if t.gap == nil {
		t.gap = &interval{from: at - inFlight}
	}
	t.gap.to = until - 1
	t.pausedUntil.Store(until)
}

func (t *tape) blockFor(at int64) *block {
	if len(t.blocks) == 0 || !t.blocks[len(t.blocks)-1].takes(at) {
		t.blocks = append(t.blocks, newBlock(at))
	}
	return t.blocks[len(t.blocks)-1]
}

// take empties the reel, and retires it if its period is over.
func (r *reel) take(now int64) (rows []row, trim, retired bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for plan, found := range r.tapes.Range {
		t := found.(*tape)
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
	r.pending, r.retired = 0, len(rows) == 0 && now >= r.periodEnd
	return rows, trim, r.retired
}
