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
	// breakersPerRound is how many of one tenant's breakers a round reads before it leaves that tenant's other alerts
	// to the next, so that no tenant delays another's notices for long.
	breakersPerRound = 2000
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
	read := map[string]int{}
	for _, i := range rand.Perm(len(firing)) {
		if tenantID := firing[i].TenantID; read[tenantID] < breakersPerRound {
			found, err := r.review(ctx, tenantID, firing[i].AlertID)
			read[tenantID], firstFailure = read[tenantID]+len(found.breakers), cmp.Or(firstFailure, err)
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

func (s *Service) review(ctx context.Context, tenantID, alertID string) (*review, error) {
	found := &review{}
	err := s.config.DB.Read(ctx, func(db *gorm.DB) error { return s.loadReview(db, found, tenantID, alertID) })
	if fault.KindOf(err) == fault.NotFound {
		// The alert was deleted with too many incidents to end at once, or by a node of the first release, which ends none.
		gone := &alertRow{ID: alertID, TenantID: tenantID, Revision: lastRevision}
		return found, s.config.DB.Write(ctx, func(tx *gorm.DB) error { return s.endBreakerIncidents(tx, gone, AlertDeleted) })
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
	if into.incidents, err = into.alert.firingIncidents(db); err != nil {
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
	if err := s.resolveBreakers(tx, a, r.ending, Resolved); err != nil {
		return err
	}
	if err := s.announceLate(tx, a, r.untold, r.recipients); err != nil {
		return err
	}
	if left := without(r.incidents, r.ending); len(left) == 0 {
		a.Status.V.Incident = ""
	} else if !slices.ContainsFunc(left, func(row *incidentRow) bool { return row.ID == a.Status.V.Incident }) {
		a.Status.V.Incident = left[len(left)-1].ID
	}
	if hour := &a.Status.V; s.now().Sub(hour.Since) >= time.Hour {
		hour.Since, hour.Reached = time.Time{}, 0 // or a node whose clock is behind would add to an overflow that has ended
	}
	return a.save(tx)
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
	if err := tx.Clauses(database.Upsert("id", "", "breaker")).Create(rows).Error; err != nil {
		return err
	}
	return s.publish(tx, a, all...)
}

// resolveBreakers does nothing to an incident that has ended meanwhile, which it can if there is no alert to lock.
func (s *Service) resolveBreakers(tx *gorm.DB, a *alertRow, rows []*incidentRow, why EventType) error {
	if len(rows) == 0 {
		return nil
	}
	var ids, ended []string
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	err := tx.Raw("UPDATE incidents SET state = ?, ended_at = ? WHERE tenant_id = ? AND ? AND ended_at IS NULL RETURNING id",
		IncidentResolved, s.now(), a.TenantID, database.AnyOf(tx, "id", ids)).Scan(&ended).Error
	if err != nil {
		return err
	}
	var all []announcement
	for _, row := range rows {
		if slices.Contains(ended, row.ID) {
			all = append(all, s.breakerAnnouncement(a, new(s.showIncident(row)), why, row.StoredBreaker.V.Told))
		}
	}
	return s.publish(tx, a, all...)
}

// endBreakerIncidents keeps the hour's count, so that edits are no way around the bound. An overflow incident may begin again.
func (s *Service) endBreakerIncidents(tx *gorm.DB, a *alertRow, why EventType) error {
	rows, err := a.firingIncidents(tx)
	if why == AlertDeleted {
		rows = rows[:min(len(rows), incidentsPerReview)] // reviews find that the alert has gone, and end the rest
	}
	if err == nil {
		err = s.resolveBreakers(tx, a, rows, why)
	}
	if err != nil {
		return err
	}
	a.Status.V.Incident, a.Status.V.Reached = "", min(a.Status.V.Reached, incidentsPerHour)
	return a.openBreakers(tx).Delete(nil).Error
}

func without[T comparable](all, some []T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(one T) bool { return slices.Contains(some, one) })
}
