package alerting

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
)

// These bound the crossings in memory. One that finds no room is not lost: its counter's next check reports it again.
const (
	maxWaitingPerAlert = 1000
	maxWaiting         = 20_000
	// alwaysWaiting is how many an alert may hold even past maxWaiting, which one tenant can reach alone.
	alwaysWaiting = 10
	// maxRemembered bounds the cache of crossings already saved. It only saves queries: quota_marks decides what is new.
	maxRemembered = 100_000
)

// QuotaUse is how a calendar counter stood when it reached an alert's threshold.
type QuotaUse struct {
	Plan string `json:"plan" validate:"required"`
	Rule string `json:"rule" validate:"required"`
	// Empty for a counter that all owners share.
	Owner    string    `json:"owner" validate:"required"`
	Unit     string    `json:"unit,omitzero"`
	Used     int64     `json:"used" validate:"required" format:"int64"`
	Limit    int64     `json:"limit" validate:"required" format:"int64"`
	ResetsAt time.Time `json:"resets_at" validate:"required" format:"date-time"`
} // @name QuotaUse

// crossingKey identifies a crossing. Each is announced once, so a counter alerts once in each period.
type crossingKey struct {
	alertID   string
	threshold float64
	counter   limiter.ID
	periodEnd int64
}

// crossing is a calendar counter that was seen at or above a quota alert's threshold.
type crossing struct {
	QuotaUse
	key     crossingKey
	subject string
}

// watchedAlert is one quota alert, and the crossings that wait to be saved for it.
type watchedAlert struct {
	tenantID, alertID string
	Condition

	mu      sync.Mutex
	waiting map[crossingKey]*crossing
}

// quotaWatcher is the part of quota alerts that runs on the path of a check.
type quotaWatcher struct {
	byTenant atomic.Pointer[map[string][]*watchedAlert]
	recorded *otter.Cache[crossingKey, struct{}]
	waiting  atomic.Int64
}

func newQuotaWatcher() *quotaWatcher {
	w := &quotaWatcher{recorded: otter.Must(&otter.Options[crossingKey, struct{}]{MaximumSize: maxRemembered})}
	w.byTenant.Store(&map[string][]*watchedAlert{})
	return w
}

// Decided notes every counter that is at or above a threshold, not only the check that takes it there. That one
// check may never be seen: a settlement or a lowered limit can cross the threshold too, and a node can crash.
func (w *quotaWatcher) Decided(o *quota.Outcome) {
	// A degraded check has only this node's share of the figures.
	if o.Decision.Degraded {
		return
	}
	for _, alert := range (*w.byTenant.Load())[o.TenantID] {
		for i := range o.Verdicts {
			if alert.reachedBy(o, i) {
				w.note(alert, o, i)
			}
		}
	}
}

// Settled does nothing: an adjustment does not say how its counters stand.
func (*quotaWatcher) Settled(*quota.Adjustment) {}

func (c *Condition) reachedBy(o *quota.Outcome, i int) bool {
	rule := &o.Claims[i].Rule
	return rule.Traits().Durable && rule.Limit > 0 &&
		float64(o.Verdicts[i].Used)/float64(rule.Limit) >= c.Threshold &&
		admits(c.Key, o.KeyID) && admits(c.Plan, o.PlanName) && admits(c.Rule, o.Applied[i].Name)
}

func admits(wanted, value string) bool { return wanted == "" || wanted == value }

func (w *quotaWatcher) note(alert *watchedAlert, o *quota.Outcome, i int) {
	claim, applied := &o.Claims[i], &o.Applied[i]
	periodEnd := quota.ResetTime(&claim.Rule, o.Verdicts[i], o.At)
	key := crossingKey{alert.alertID, alert.Threshold, claim.Counter, periodEnd.Unix()}
	if _, known := w.recorded.GetIfPresent(key); known {
		return
	}
	alert.mu.Lock()
	defer alert.mu.Unlock()
	if alert.waiting == nil || alert.waiting[key] != nil || !w.hasRoom(len(alert.waiting)) {
		return
	}
	w.waiting.Add(1)
	alert.waiting[key] = &crossing{key: key, subject: applied.Subject(), QuotaUse: QuotaUse{
		Plan: o.PlanName, Rule: applied.Name, Owner: o.OwnerOf(claim), Unit: applied.Unit,
		Used: o.Verdicts[i].Used, Limit: claim.Rule.Limit, ResetsAt: periodEnd,
	}}
}

// hasRoom takes how many crossings an alert holds.
func (w *quotaWatcher) hasRoom(held int) bool {
	return held < alwaysWaiting || held < maxWaitingPerAlert && w.waiting.Load() < maxWaiting
}

func (alert *watchedAlert) crossings() []*crossing {
	alert.mu.Lock()
	defer alert.mu.Unlock()
	return slices.Collect(maps.Values(alert.waiting))
}

// done forgets crossings that have been saved, and remembers not to note them again.
func (w *quotaWatcher) done(alert *watchedAlert, crossings []*crossing) {
	for _, c := range crossings {
		w.recorded.Set(c.key, struct{}{})
	}
	alert.mu.Lock()
	defer alert.mu.Unlock()
	before := len(alert.waiting)
	for _, c := range crossings {
		delete(alert.waiting, c.key)
	}
	w.waiting.Add(int64(len(alert.waiting) - before))
}

// replace sets the alerts to watch. One whose condition has not changed keeps its waiting crossings.
func (w *quotaWatcher) replace(alerts []*alertRow) {
	former := map[string]*watchedAlert{}
	for _, alert := range w.all() {
		former[alert.alertID] = alert
	}
	byTenant := map[string][]*watchedAlert{}
	for _, a := range alerts {
		alert := former[a.ID]
		if alert != nil && alert.Condition == a.Settings.V.Condition {
			delete(former, a.ID)
		} else {
			alert = &watchedAlert{tenantID: a.TenantID, alertID: a.ID, Condition: a.Settings.V.Condition, waiting: map[crossingKey]*crossing{}}
		}
		byTenant[a.TenantID] = append(byTenant[a.TenantID], alert)
	}
	w.byTenant.Store(&byTenant)
	for _, alert := range former {
		w.unwatch(alert)
	}
}

// unwatch drops an alert's waiting crossings. The nil map stops a check under way from adding another.
func (w *quotaWatcher) unwatch(alert *watchedAlert) {
	alert.mu.Lock()
	defer alert.mu.Unlock()
	w.waiting.Add(-int64(len(alert.waiting)))
	alert.waiting = nil
}

func (w *quotaWatcher) all() []*watchedAlert {
	return slices.Concat(slices.Collect(maps.Values(*w.byTenant.Load()))...)
}
