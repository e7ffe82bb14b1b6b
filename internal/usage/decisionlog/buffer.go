package decisionlog

import (
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
)

// maxTallies bounds a tenant's unsaved tallies, of which there is one for each rejecting rule and minute.
const maxTallies = 128

// tenantBuffer holds a sample of one tenant's checks, and its rejected subjects, until they are saved.
type tenantBuffer struct {
	writer     *dbloop.Writer
	flushState flushState

	mu         sync.Mutex
	removed    bool
	sequence   uint32
	reservoirs [len(resultKinds)]reservoir
	tallies    map[tallyKey]*tally
}

// tallyKey is the minute, plan and rule that a tally counts. An empty rule is the deny list.
type tallyKey struct {
	// start is in seconds since the epoch.
	start      int64
	plan, rule string
}

func newTenantBuffer(tenantID string, writer *dbloop.Writer) *tenantBuffer {
	return &tenantBuffer{writer: writer, flushState: newFlushState(tenantID)}
}

// record reports false if a flush has just removed this buffer, in which case the caller makes a new one.
func (r *tenantBuffer) record(o *quota.Outcome) bool {
	kind := kindOf(o.Decision)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.removed {
		return false
	}
	r.sequence++
	r.reservoirs[kind].offer(sample{Outcome: o, sequence: r.sequence}, resultKinds[kind].burst)
	if kind == rejectedKind {
		r.countRejection(o)
	}
	return true
}

// countRejection counts the subject once for each enforced rule that refused, as usage does.
func (r *tenantBuffer) countRejection(o *quota.Outcome) {
	if o.Decision.Reason == quota.Denied {
		r.countSubject(o, "", deniedID(&o.Request.Subject))
	}
	for i := range o.Decision.Rules {
		if rule := &o.Decision.Rules[i]; !rule.Allowed && o.Claims[i].Role == limiter.Enforce {
			r.countSubject(o, rule.Name, o.Claims[i].Counter)
		}
	}
}

func (r *tenantBuffer) countSubject(o *quota.Outcome, rule string, counter limiter.ID) {
	const minute = int64(time.Minute / time.Second)
	key := tallyKey{start: o.At.Unix() / minute * minute, plan: o.PlanName, rule: rule}
	t := r.tallies[key]
	if t == nil {
		if len(r.tallies) >= maxTallies {
			r.writer.Drop(1)
			return
		}
		if r.tallies == nil {
			r.tallies = map[tallyKey]*tally{}
		}
		t = &tally{}
		r.tallies[key] = t
	}
	t.count(subjectID{Counter: counter, Key: o.KeyID}, o)
}

// take empties the buffer. A result whose write budget has no room stays, and goes on being sampled.
func (r *tenantBuffer) take(room [len(resultKinds)]int) (reservoirs [len(resultKinds)]reservoir, tallies map[tallyKey]*tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range resultKinds {
		if room[i] > 0 {
			reservoirs[i], r.reservoirs[i] = r.reservoirs[i], reservoir{}
		}
	}
	tallies, r.tallies = r.tallies, nil
	return reservoirs, tallies
}

// idle reports whether the buffer is empty. If it is and remove is set, it accepts no more checks.
func (r *tenantBuffer) idle(remove bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.reservoirs {
		if r.reservoirs[i].seen > 0 {
			return false
		}
	}
	r.removed = r.removed || remove && len(r.tallies) == 0
	return len(r.tallies) == 0
}
