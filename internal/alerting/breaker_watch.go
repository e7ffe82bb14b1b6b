package alerting

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

// BreakerName says which breaker an incident is about.
type BreakerName struct {
	Plan string `json:"plan" validate:"required"`
	Rule string `json:"rule" validate:"required"`
	// Empty for a breaker that all owners share.
	Owner string `json:"owner" validate:"required"`
} // @name IncidentBreaker

// suspect is a breaker that may be open. It never changes.
type suspect struct {
	BreakerName
	subject string
	claim   limiter.Claim
}

// breakerAlert is one breaker alert, and the breakers that wait to be read for it.
type breakerAlert struct {
	tenantID, alertID string
	Condition

	mu sync.Mutex
	// waiting is nil once the alert is no longer watched.
	waiting map[limiter.ID]*suspect
}

// breakerWatcher is the part of breaker alerts that runs on the path of a check or a settlement.
type breakerWatcher struct {
	byTenant atomic.Pointer[map[string][]*breakerAlert]
	waiting  atomic.Int64
}

func newBreakerWatcher() *breakerWatcher {
	w := &breakerWatcher{}
	w.byTenant.Store(&map[string][]*breakerAlert{})
	return w
}

// Decided notes every breaker that is not closed, since the node that heard the result which opened it may have died.
func (w *breakerWatcher) Decided(o *quota.Outcome) {
	if o.Decision.Degraded {
		return // those are this node's own breakers
	}
	for _, alert := range (*w.byTenant.Load())[o.TenantID] {
		for i := range o.Verdicts {
			claim, detail, applied := &o.Claims[i], o.Verdicts[i].Detail, &o.Applied[i]
			if alert.watches(o.Holder, applied.Name, claim) && detail != nil && detail[0] != algorithm.Closed {
				w.note(alert, claim, 1, func() *suspect { return newSuspect(o.Holder, applied.Name, applied.Subject(), claim) })
			}
		}
	}
}

// Reported implements quota.BreakerListener. Most results open nothing, so they get only half of the room.
func (w *breakerWatcher) Reported(holder *catalog.Holder, rule, subject string, claim *limiter.Claim) {
	for _, alert := range (*w.byTenant.Load())[holder.TenantID] {
		if alert.watches(holder, rule, claim) {
			w.note(alert, claim, 2, func() *suspect { return newSuspect(holder, rule, subject, claim) })
		}
	}
}

// Settled implements quota.Listener.
func (*breakerWatcher) Settled(*quota.Adjustment) {}

func newSuspect(holder *catalog.Holder, rule, subject string, claim *limiter.Claim) *suspect {
	name := BreakerName{Plan: holder.PlanName, Rule: rule, Owner: holder.OwnerOf(claim)}
	return &suspect{name, strings.Clone(strings.ToValidUTF8(wire.Excerpt(subject), "\uFFFD")), *claim}
}

// note may fill one part in so many of the room. A breaker that finds none is noted by a later check.
func (w *breakerWatcher) note(alert *breakerAlert, claim *limiter.Claim, parts int, describe func() *suspect) {
	alert.mu.Lock()
	defer alert.mu.Unlock()
	if alert.waiting != nil && alert.waiting[claim.Counter] == nil && hasRoom(parts*len(alert.waiting), int64(parts)*w.waiting.Load()) {
		w.waiting.Add(1)
		alert.waiting[claim.Counter] = describe()
	}
}

// take empties an alert's list before its breakers are read, so that a result which comes meanwhile is noted anew.
func (w *breakerWatcher) take(alert *breakerAlert) (taken []*suspect) {
	alert.mu.Lock()
	defer alert.mu.Unlock()
	for _, one := range alert.waiting {
		taken = append(taken, one)
	}
	w.waiting.Add(-int64(len(taken)))
	clear(alert.waiting)
	return taken
}

func (w *breakerWatcher) putBack(alert *breakerAlert, suspects []*suspect) {
	for _, one := range suspects {
		w.note(alert, &one.claim, 1, func() *suspect { return one })
	}
}

// replace sets the alerts to watch. One whose condition has not changed keeps its waiting breakers.
func (w *breakerWatcher) replace(alerts []*alertRow) {
	former, byTenant := w.all(), map[string][]*breakerAlert{}
	for _, a := range alerts {
		alert := former[a.ID]
		if alert != nil && alert.Condition == a.Settings.V.Condition {
			delete(former, a.ID)
		} else {
			alert = &breakerAlert{tenantID: a.TenantID, alertID: a.ID, Condition: a.Settings.V.Condition, waiting: map[limiter.ID]*suspect{}}
		}
		byTenant[a.TenantID] = append(byTenant[a.TenantID], alert)
	}
	w.byTenant.Store(&byTenant)
	for _, alert := range former {
		alert.mu.Lock()
		w.waiting.Add(-int64(len(alert.waiting)))
		alert.waiting = nil
		alert.mu.Unlock()
	}
}

func (w *breakerWatcher) all() map[string]*breakerAlert {
	byID := map[string]*breakerAlert{}
	for _, alerts := range *w.byTenant.Load() {
		for _, alert := range alerts {
			byID[alert.alertID] = alert
		}
	}
	return byID
}
