package alerting

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
)

const (
	quotaInterval = 500 * time.Millisecond
	// incidentsPerHour is for each alert. Further counters in that hour are counted in one overflow incident.
	incidentsPerHour = 100
)

// loadQuotaAlerts costs one small query unless a quota or breaker alert has been edited.
func (s *Service) loadQuotaAlerts(ctx context.Context) error {
	s.loading.Lock()
	defer s.loading.Unlock()
	return s.config.DB.Read(ctx, func(db *gorm.DB) error {
		edits, err := quotaEdits.read(db)
		if err != nil || edits == s.loadedEdits {
			return err
		}
		var alerts []*alertRow
		if err := db.Where("type IN ?", []Type{Quota, beyondQuota, Breaker}).Find(&alerts).Error; err != nil {
			return err
		}
		quotas := slices.DeleteFunc(slices.Clone(alerts), func(a *alertRow) bool { return a.Type == Breaker })
		s.watcher.replace(quotas)
		s.breakers.replace(slices.DeleteFunc(alerts, func(a *alertRow) bool { return a.Type != Breaker }))
		s.loadedEdits = edits
		return nil
	})
}

// recordCrossings turns waiting crossings into incidents. Those that it cannot save keep waiting.
func (s *Service) recordCrossings(ctx context.Context) (firstFailure error) {
	if s.watcher.waiting.Load() == 0 {
		return nil
	}
	for _, alert := range s.watcher.all() {
		if crossings := alert.crossings(); len(crossings) > 0 {
			firstFailure = cmp.Or(firstFailure, s.recordCrossingsOf(ctx, alert, crossings))
		}
	}
	return firstFailure
}

func (s *Service) recordCrossingsOf(ctx context.Context, alert *watchedAlert, crossings []*crossing) error {
	reached, finished := s.confirm(ctx, alert, crossings)
	if len(reached) > 0 {
		err := s.config.DB.Write(ctx, func(tx *gorm.DB) error { return s.record(tx, alert, reached) })
		if err != nil && fault.KindOf(err) != fault.NotFound {
			return err
		}
	}
	s.watcher.done(alert, reached, finished)
	return nil
}

// record holds the alert's lock, so that two nodes cannot both find a crossing new.
func (s *Service) record(tx *gorm.DB, alert *watchedAlert, crossings []*crossing) error {
	a, err := lockAlert(tx, alert.tenantID, alert.alertID)
	if err != nil || a.Settings.V.Condition != alert.Condition {
		return err
	}
	if crossings, err = markNew(tx, a.TenantID, crossings); err != nil || len(crossings) == 0 {
		return err
	}
	if now := s.now(); now.Sub(a.Status.V.Since) >= time.Hour {
		a.Status.V = status{State: OK, Since: now}
	}
	if err := s.openQuotaIncidents(tx, a, crossings); err != nil {
		return err
	}
	return a.save(tx)
}

func (s *Service) openQuotaIncidents(tx *gorm.DB, a *alertRow, crossings []*crossing) error {
	recipients, err := s.recipients(tx, a, s.now())
	if err != nil {
		return err
	}
	var rows []*incidentRow
	for hour := &a.Status.V; len(crossings) > 0 && hour.Incident == ""; crossings = crossings[1:] {
		incident := s.quotaIncident(a, crossings[0])
		if hour.Reached++; hour.Reached > incidentsPerHour {
			hour.Incident, incident.Overflow = incident.ID, 1
		}
		rows = append(rows, newIncidentRow(a.TenantID, incident))
	}
	err = s.openIncidents(tx, a, rows, func(incident *Incident) announcement {
		return announcement{Event{IncidentID: incident.ID, Type: Reached, At: incident.StartedAt}, s.quotaNotice(a, incident), recipients}
	})
	if err != nil {
		return err
	}
	return a.addOverflow(tx, len(crossings))
}

func (s *Service) quotaIncident(a *alertRow, c *crossing) *Incident {
	incident := a.newIncident(IncidentReached, s.now())
	incident.EndedAt, incident.Quota = &incident.StartedAt, &c.QuotaUse
	if s.config.DecisionLog.Retention() > 0 {
		incident.Subject = c.subject
	}
	return incident
}
