package alerting

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/maypok86/otter/v2"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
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
	// These three are set by an alert on a balance or on overage.
	On      Measure `json:"on,omitzero"`
	Credits *int64  `json:"credits,omitzero" format:"int64"`
	Overage *int64  `json:"overage,omitzero" format:"int64"`
} // @name QuotaUse

// crossingKey identifies a crossing. The limit is part of it, since a raise lets a counter cross again.
type crossingKey struct {
	alertID   string
	threshold float64
	counter   limiter.ID
	periodEnd int64
	limit     int64
}

// crossing is a calendar counter that may be at or above a quota alert's threshold. It never changes.
type crossing struct {
	QuotaUse
	key     crossingKey
	subject string
	owner   limiter.Owner
	// claim has the amount by which the counter had just risen.
	claim limiter.Claim
	// fromBelow says that the counter was seen under the line, at this limit.
	fromBelow bool
	// estimated says that Used may not stand: it comes from a reservation or, if it is 0, a settlement.
	estimated bool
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
	db       *database.DB
	byTenant atomic.Pointer[map[string][]*watchedAlert]
	recorded *otter.Cache[crossingKey, struct{}]
	waiting  atomic.Int64
}

func newQuotaWatcher(db *database.DB) *quotaWatcher {
	w := &quotaWatcher{db: db, recorded: otter.Must(&otter.Options[crossingKey, struct{}]{MaximumSize: maxRemembered})}
	w.byTenant.Store(&map[string][]*watchedAlert{})
	return w
}

// Decided notes every counter that is at or above a threshold, not only the check that takes it there. That one
// check may never be seen: a lowered limit can cross the threshold too, and a node can crash.
func (w *quotaWatcher) Decided(o *quota.Outcome) {
	// A degraded check has only this node's share of the figures, and a reported one has none.
	if o.Decision.Degraded || o.Reported {
		return
	}
	for _, alert := range (*w.byTenant.Load())[o.TenantID] {
		for i := range o.Verdicts {
			if claim := &o.Claims[i]; alert.watches(o.Holder, o.Applied[i].Name, claim) && alert.reachedAt(levelOf(claim, &o.Verdicts[i])) {
				w.noteCheck(alert, o, i)
			}
		}
	}
}

// Settled cannot see how its counters stand, so it notes all that rose. They are read before anything is announced.
func (w *quotaWatcher) Settled(a *quota.Adjustment) {
	for _, alert := range (*w.byTenant.Load())[a.TenantID] {
		for i, rule := range a.Rules {
			if claim := &a.Claims[i]; rule.Difference > 0 && alert.watches(&a.Holder, rule.Name, claim) {
				c := newCrossing(alert, &a.Holder, claim, level{limit: claim.Rule.Limit}, claim.Rule.Calendar.End(a.At).UTC())
				c.Rule, c.Unit, c.subject, c.estimated, c.claim.Cost = rule.Name, rule.Unit, rule.Subject, true, rule.Difference
				w.note(alert, c)
			}
		}
	}
}

// NeedsSettledUsage implements quota.SettledListener.
func (w *quotaWatcher) NeedsSettledUsage(tenantID string) bool {
	return len((*w.byTenant.Load())[tenantID]) > 0
}

func (c *Condition) watches(holder *catalog.Holder, rule string, claim *limiter.Claim) bool {
	return c.measures(&claim.Rule) && admits(c.Key, holder.KeyID) && admits(c.Plan, holder.PlanName) && admits(c.Rule, rule)
}

func admits(wanted, value string) bool { return wanted == "" || wanted == value }

func (alert *watchedAlert) keyOf(claim *limiter.Claim, at level, periodEnd time.Time) crossingKey {
	return crossingKey{alert.alertID, alert.Threshold + float64(alert.Below), claim.Counter, periodEnd.Unix(), alert.line(at)}
}

func newCrossing(alert *watchedAlert, holder *catalog.Holder, claim *limiter.Claim, at level, periodEnd time.Time) *crossing {
	return &crossing{
		key: alert.keyOf(claim, at, periodEnd), owner: limiter.NewOwner(holder.TenantID, holder.Owner), claim: *claim,
		QuotaUse: QuotaUse{Plan: holder.PlanName, Owner: holder.OwnerOf(claim), Limit: claim.Rule.Limit, ResetsAt: periodEnd},
	}
}

// noteCheck passes over a crossing that it knows, unless the counter has come from below again, as it does after a reset.
func (w *quotaWatcher) noteCheck(alert *watchedAlert, o *quota.Outcome, i int) {
	claim, applied, at := &o.Claims[i], &o.Applied[i], levelOf(&o.Claims[i], &o.Verdicts[i])
	periodEnd, fromBelow := quota.ResetTime(&claim.Rule, o.Verdicts[i], o.At), !alert.reachedAt(at.less(o.Charged(i)))
	if _, known := w.recorded.GetIfPresent(alert.keyOf(claim, at, periodEnd)); known && !fromBelow {
		return
	}
	c := newCrossing(alert, o.Holder, claim, at, periodEnd)
	c.Rule, c.Unit, c.subject, c.fromBelow, c.estimated = applied.Name, applied.Unit, applied.Subject(), fromBelow, o.Decision.Ticket != ""
	alert.show(&c.QuotaUse, at)
	w.note(alert, c)
}

func (w *quotaWatcher) note(alert *watchedAlert, c *crossing) {
	alert.mu.Lock()
	defer alert.mu.Unlock()
	switch earlier := alert.waiting[c.key]; {
	case earlier != nil && c.fromBelow:
		alert.waiting[c.key] = c
	case earlier == nil && alert.waiting != nil && hasRoom(len(alert.waiting), w.waiting.Load()):
		w.waiting.Add(1)
		alert.waiting[c.key] = c
	case earlier != nil && c.estimated && c.Used == 0:
		// A copy, so that a reading which began before this settlement does not drop the crossing.
		alert.waiting[c.key] = new(*earlier)
	}
}

// hasRoom takes how many counters wait for one alert, and for all.
func hasRoom(held int, inAll int64) bool {
	return held < alwaysWaiting || held < maxWaitingPerAlert && inAll < maxWaiting
}

func (alert *watchedAlert) crossings() []*crossing {
	alert.mu.Lock()
	defer alert.mu.Unlock()
	return slices.Collect(maps.Values(alert.waiting))
}

// done remembers not to note the saved crossings again. It drops the finished ones, unless they were noted anew meanwhile.
func (w *quotaWatcher) done(alert *watchedAlert, saved, finished []*crossing) {
	for _, c := range saved {
		w.recorded.Set(c.key, struct{}{})
	}
	alert.mu.Lock()
	defer alert.mu.Unlock()
	before := len(alert.waiting)
	for _, c := range finished {
		if alert.waiting[c.key] == c {
			delete(alert.waiting, c.key)
		}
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
