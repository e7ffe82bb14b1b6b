package alerting

import (
	"cmp"
	"context"
	"slices"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// endBreakerIncidents follows an edit or a deletion of the alert. It notes the cause in every firing incident, but ends
// only as many as fit in a transaction. Reviews end the rest, since no breaker keeps them firing.
func (s *Service) endBreakerIncidents(tx *gorm.DB, a *alertRow, why EventType) (ended []*incidentRow, err error) {
	if err := a.firingIncidents(tx).Where("ended_by = ''").Update("ended_by", why).Error; err != nil {
		return nil, err
	}
	if err := a.firingIncidents(tx).Order("id").Limit(incidentsPerReview).Find(&ended).Error; err != nil {
		return nil, err
	}
	if err := s.resolveBreakers(tx, a, ended); err != nil {
		return nil, err
	}
	// The hour keeps its count, so that edits are no way around the bound. An overflow incident may begin again.
	a.Status.V.Incident, a.Status.V.Reached = "", min(a.Status.V.Reached, incidentsPerHour)
	return ended, a.openBreakers(tx).Delete(nil).Error
}

// isEndingIncidents reports whether an edit has left some to the reviews.
func (s *Service) isEndingIncidents(ctx context.Context, a *alertRow) (bool, error) {
	var left int64
	err := s.config.DB.Read(ctx, func(db *gorm.DB) error { return a.firingIncidents(db).Where("ended_by <> ''").Count(&left).Error })
	return left > 0, err
}

// resolveBreakers does nothing to an incident that has ended meanwhile, which it can if there is no alert to lock.
func (s *Service) resolveBreakers(tx *gorm.DB, a *alertRow, rows []*incidentRow) error {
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
			all = append(all, s.breakerAnnouncement(a, new(s.showIncident(row)), cmp.Or(row.EndedBy, Resolved), row.StoredBreaker.V.Told))
		}
	}
	return s.publish(tx, a, all...)
}
