package decisionlog

import (
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
)

// maxTallies bounds the rules, times the minutes, that a tenant has waiting for a flush.
const maxTallies = 128

// recorder is what one tenant's checks have left since they were last saved.
type recorder struct {
	writer *dbloop.Writer
	ledger ledger

	mu         sync.Mutex
	retired    bool
	sequence   uint32
	reservoirs [len(lanes)]reservoir
	tallies    map[tallyKey]*tally
}

// tallyKey has no rule for the deny list.
type tallyKey struct {
	// start is in seconds since the epoch.
	start      int64
	plan, rule string
}

func newRecorder(tenantID string, writer *dbloop.Writer) *recorder {
	return &recorder{writer: writer, ledger: newLedger(tenantID)}
}

// record reports false if the recorder has retired, and another must take its place.
func (r *recorder) record(o *quota.Outcome) bool {
	lane := laneOf(o.Decision)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.retired {
		return false
	}
	r.sequence++
	r.reservoirs[lane].offer(sample{Outcome: o, sequence: r.sequence}, lanes[lane].burst)
	if lane == rejectedLane {
		r.countRejection(o)
	}
	return true
}

// countRejection blames every rule that refused, as usage does.
func (r *recorder) countRejection(o *quota.Outcome) {
	if o.Decision.Reason == quota.Denied {
		r.countSubject(o, "", deniedID(&o.Request.Subject))
	}
	for i := range o.Decision.Rules {
		if rule := &o.Decision.Rules[i]; !rule.Allowed && o.Claims[i].Role == limiter.Enforce {
			r.countSubject(o, rule.Name, o.Claims[i].Counter)
		}
	}
}

func (r *recorder) countSubject(o *quota.Outcome, rule string, counter limiter.ID) {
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

// take empties the recorder, but for the lanes with no room, which go on sampling until they have some.
func (r *recorder) take(room [len(lanes)]int) (reservoirs [len(lanes)]reservoir, tallies map[tallyKey]*tally) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range lanes {
		if room[i] > 0 {
			reservoirs[i], r.reservoirs[i] = r.reservoirs[i], reservoir{}
		}
	}
	tallies, r.tallies = r.tallies, nil
	return reservoirs, tallies
}

// idle reports whether there is nothing to take, and if so retires the recorder when asked to.
func (r *recorder) idle(retire bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range r.reservoirs {
		if r.reservoirs[i].seen > 0 {
			return false
		}
	}
	r.retired = r.retired || retire && len(r.tallies) == 0
	return len(r.tallies) == 0
}
