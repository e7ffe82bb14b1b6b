package alerting

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

const (
	// workPerRound is how much a round does for one tenant before it leaves that tenant's other alerts to the next, so
	// that no tenant delays another's notices for long. Reading a breaker counts 1.
	workPerRound = 2000
	// workPerIncident is what ending or announcing an incident counts.
	workPerIncident = 10
	// incidentsPerReview is how many incidents one transaction ends or announces late, each to up to 100 channels.
	// The rest wait for the next round.
	incidentsPerReview = 100
	// lastRevision orders the event of an alert that no longer has a row after all the others.
	lastRevision = 1 << 53
)

// breakerReviewer reads, in rounds, the breakers behind firing incidents. It cannot wait to be told: a breaker also
// closes by a reset, by expiry, or with the loss of its store.
type breakerReviewer struct {
	*Service
	turns turnTaker
}

func (r *breakerReviewer) run(ctx context.Context) (firstFailure error) {
	var firing []struct{ TenantID, AlertID string }
	err := r.config.DB.Read(ctx, func(db *gorm.DB) error {
		return firingBreakers(db.Table("incidents")).Distinct("tenant_id", "alert_id").Scan(&firing).Error
	})
	if err != nil || len(firing) == 0 {
		return err
	}
	if mine, err := r.turns.take(ctx, r.config.DB); err != nil || !mine {
		return err
	}
	work := map[string]int{}
	for _, i := range rand.Perm(len(firing)) {
		if tenantID := firing[i].TenantID; work[tenantID] < workPerRound {
			found, err := r.review(ctx, tenantID, firing[i].AlertID)
			work[tenantID], firstFailure = work[tenantID]+found.work(), cmp.Or(firstFailure, err)
			if found.unread {
				r.turns.skip() // another node may reach the counter store
			}
		}
	}
	return firstFailure
}

// review is one firing breaker alert as it was read, and then what is to change.
type review struct {
	alert      *alertRow
	incidents  []*incidentRow
	breakers   []openBreaker
	suspects   []*suspect
	recipients []string

	unread         bool
	closed         []string
	ending, untold []*incidentRow
}

func (r *review) work() int { return len(r.breakers) + workPerIncident*(len(r.ending)+len(r.untold)) }

func (s *Service) review(ctx context.Context, tenantID, alertID string) (*review, error) {
	found := &review{}
	err := s.config.DB.Read(ctx, func(db *gorm.DB) error { return s.loadReview(db, found, tenantID, alertID) })
	if fault.KindOf(err) == fault.NotFound {
		// The alert was deleted with too many incidents to end at once, or by a node of the first release, which ends none.
		gone := &alertRow{ID: alertID, TenantID: tenantID, Revision: lastRevision}
		err = s.config.DB.Write(ctx, func(tx *gorm.DB) (err error) {
			found.ending, err = s.endBreakerIncidents(tx, gone, AlertDeleted)
			return err
		})
		return found, err
	}
	if err != nil {
		return found, err
	}
	if found.judge(s.readBreakers(ctx, tenantID, found.suspects), s.now()); len(found.closed)+len(found.ending)+len(found.untold) == 0 {
		return found, nil
	}
	return found, s.config.DB.Write(ctx, func(tx *gorm.DB) error {
		if locked, err := found.alert.lockUnchanged(tx); !locked {
			return err
		}
		return s.saveReview(tx, found)
	})
}

// loadReview reads the alert first, so that its revision vouches for the rest.
func (s *Service) loadReview(db *gorm.DB, into *review, tenantID, alertID string) (err error) {
	if into.alert, err = readAlert(db, tenantID, alertID); err != nil {
		return err
	}
	if err = into.alert.firingIncidents(db).Order("id").Find(&into.incidents).Error; err != nil {
		return err
	}
	if into.recipients, err = s.recipients(db, into.alert, s.now()); err != nil {
		return err
	}
	if err = into.alert.openBreakers(db).Find(&into.breakers).Error; err == nil {
		into.suspects, err = suspectsOf(into.breakers)
	}
	return err
}

func (r *review) judge(states breakerStates, now time.Time) {
	closed := map[string]bool{}
	for _, one := range states.closed {
		closed[one.counter()] = true
	}
	r.unread = len(states.unknown) > 0
	held, postponed := r.heldIncidents(closed, now), map[string]bool{}
	for _, row := range r.incidents {
		switch {
		case len(r.ending)+len(r.untold) == incidentsPerReview:
			postponed[row.ID] = !held[row.ID]
		case !held[row.ID]:
			r.ending = append(r.ending, row)
		case len(without(r.recipients, row.StoredBreaker.V.Told)) > 0:
			r.untold = append(r.untold, row)
		}
	}
	// A breaker stays listed until its incident ends, so that it gets no second one if it opens again meanwhile.
	for i := range r.breakers {
		if b := &r.breakers[i]; closed[b.Counter] && !postponed[b.IncidentID] {
			r.closed = append(r.closed, b.Counter)
		}
	}
}

// heldIncidents are those that go on firing although some breakers have closed.
func (r *review) heldIncidents(closed map[string]bool, now time.Time) map[string]bool {
	held := map[string]bool{}
	for i := range r.breakers {
		if b := &r.breakers[i]; !closed[b.Counter] {
			held[b.IncidentID] = true
		}
	}
	// The overflow incident lasts out its hour, since any breaker that opens until then has no other.
	if hour := &r.alert.Status.V; hour.Reached > incidentsPerHour && now.Sub(hour.Since) < time.Hour {
		held[hour.Incident] = true
	}
	return held
}

func (s *Service) saveReview(tx *gorm.DB, r *review) error {
	a := r.alert
	if len(r.closed) > 0 {
		if err := a.openBreakers(tx).Where("counter IN ?", r.closed).Delete(nil).Error; err != nil {
			return err
		}
	}
	if err := s.resolveBreakers(tx, a, r.ending); err != nil {
		return err
	}
	if err := s.announceLate(tx, a, r.untold, r.recipients); err != nil {
		return err
	}
	a.Status.V.Incident = r.shownIncident()
	if hour := &a.Status.V; s.now().Sub(hour.Since) >= time.Hour {
		hour.Since, hour.Reached = time.Time{}, 0 // or a node whose clock is behind would add to an overflow that has ended
	}
	return a.save(tx)
}

// shownIncident is the one that keeps the alert firing after the review, if any. Those of an earlier condition do not.
func (r *review) shownIncident() (id string) {
	for _, row := range without(r.incidents, r.ending) {
		if row.EndedBy != "" {
			continue
		}
		if id = row.ID; id == r.alert.Status.V.Incident {
			break
		}
	}
	return id
}

// announceLate tells those of the recipients that have not heard of each incident.
func (s *Service) announceLate(tx *gorm.DB, a *alertRow, rows []*incidentRow, recipients []string) error {
	if len(rows) == 0 {
		return nil
	}
	all := make([]announcement, len(rows))
	for i, row := range rows {
		untold := without(recipients, row.StoredBreaker.V.Told)
		row.StoredBreaker.V.Told = slices.Concat(row.StoredBreaker.V.Told, untold)
		all[i] = s.breakerAnnouncement(a, new(s.showIncident(row)), Announced, untold)
	}
	// The rows all exist. An upsert is how one statement gives each a value of its own.
	if err := tx.Clauses(database.Upsert("id", "incidents.tenant_id = excluded.tenant_id", "breaker")).Create(rows).Error; err != nil {
		return err
	}
	return s.publish(tx, a, all...)
}

func without[T comparable](all, some []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return slices.Contains(some, one) })
}
