package alerting

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
)

// recordOpenings turns the waiting breakers that are open into incidents. Those that it cannot read or save keep waiting.
func (s *Service) recordOpenings(ctx context.Context) (firstFailure error) {
	if s.breakers.waiting.Load() == 0 {
		return nil
	}
	for _, alert := range s.breakers.all() {
		suspects := s.breakers.take(alert)
		if len(suspects) == 0 {
			continue
		}
		states := s.readBreakers(ctx, alert.tenantID, suspects)
		done, err := s.recordOpeningsOf(ctx, alert, states.open)
		if !done && fault.KindOf(err) != fault.NotFound {
			s.breakers.putBack(alert, states.open)
			firstFailure = cmp.Or(firstFailure, err)
		}
		s.breakers.putBack(alert, states.unknown)
	}
	return firstFailure
}

// recordOpeningsOf reads the breakers again after the alert, and writes only if the alert has not changed since. So a
// slow node cannot announce an opening that another has announced and resolved already.
func (s *Service) recordOpeningsOf(ctx context.Context, alert *breakerAlert, open []*suspect) (done bool, err error) {
	if len(open) == 0 {
		return true, nil
	}
	a, news, err := s.unfollowed(ctx, alert, open)
	if err != nil || len(news) == 0 {
		return err == nil, err
	}
	// Otherwise the last that a channel hears of an open breaker could be the end of its former incident.
	if ending, err := s.isEndingIncidents(ctx, a); err != nil || ending {
		return false, err
	}
	states := s.readBreakers(ctx, alert.tenantID, news)
	if len(states.open) == 0 {
		return len(states.unknown) == 0, nil
	}
	err = s.config.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		if done, err = a.lockUnchanged(tx); !done {
			return err
		}
		return s.follow(tx, a, states.open)
	})
	return done && err == nil && len(states.unknown) == 0, err
}

// unfollowed returns those of the breakers that have no incident, as far as the alert has room for them.
func (s *Service) unfollowed(ctx context.Context, alert *breakerAlert, open []*suspect) (a *alertRow, news []*suspect, err error) {
	var followed []string
	err = s.config.DB.Read(ctx, func(db *gorm.DB) (err error) {
		if a, err = readAlert(db, alert.tenantID, alert.alertID); err != nil {
			return err
		}
		return a.openBreakers(db).Pluck("counter", &followed).Error
	})
	if err != nil || a.Settings.V.Condition != alert.Condition {
		return nil, nil, err
	}
	slices.Sort(followed)
	for _, one := range open {
		if _, known := slices.BinarySearch(followed, one.counter()); !known && len(followed)+len(news) < maxOpenBreakers {
			news = append(news, one)
		}
	}
	return a, news, nil
}

// follow gives each breaker an incident until the hour has had its share, and the rest to the hour's overflow incident.
func (s *Service) follow(tx *gorm.DB, a *alertRow, opened []*suspect) error {
	recipients, err := s.recipients(tx, a, s.now())
	if err != nil {
		return err
	}
	hour, breakers := &a.Status.V, make([]openBreaker, len(opened))
	if now := s.now(); now.Sub(hour.Since) >= time.Hour {
		hour.Since, hour.Reached = now, 0
	}
	var incidents []*incidentRow
	for i, one := range opened {
		if hour.Reached <= incidentsPerHour {
			incidents = append(incidents, s.nextBreakerIncident(a, one, recipients))
		}
		breakers[i] = a.rowOf(one, hour.Incident)
	}
	fired := func(incident *Incident) announcement { return s.breakerAnnouncement(a, incident, Fired, recipients) }
	if err := s.openIncidents(tx, a, incidents, fired); err != nil {
		return err
	}
	if err := a.addOverflow(tx, len(opened)-len(incidents)); err != nil {
		return err
	}
	if err := database.Insert(tx, "open_breakers", breakers); err != nil {
		return err
	}
	return a.save(tx)
}

// nextBreakerIncident counts the incident in the alert's hour.
func (s *Service) nextBreakerIncident(a *alertRow, one *suspect, recipients []string) *incidentRow {
	hour, incident := &a.Status.V, a.newIncident(IncidentFiring, s.now())
	if hour.Reached, hour.Incident = hour.Reached+1, incident.ID; hour.Reached > incidentsPerHour {
		incident.Overflow = 1
	}
	if incident.Breaker = &one.BreakerName; s.config.DecisionLog.Retention() > 0 {
		incident.Subject = one.subject
	}
	row := newIncidentRow(a.TenantID, incident)
	row.StoredBreaker = &jsonColumn[storedBreaker]{storedBreaker{one.BreakerName, recipients}}
	return row
}
