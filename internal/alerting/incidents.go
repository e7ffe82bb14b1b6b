package alerting

import (
	"context"
	"strconv"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
	"github.com/headgate-quota/headgate/internal/wire"
)

// IncidentState is how an incident stands.
type IncidentState string // @name IncidentState

// The states of an incident. A quota alert's are IncidentReached, and end as they start.
const (
	IncidentFiring   IncidentState = "firing"
	IncidentResolved IncidentState = "resolved"
	IncidentReached  IncidentState = "reached"
)

// EventType is what happened to an incident.
type EventType string // @name IncidentEventType

// The types of event.
const (
	Fired        EventType = "fired"
	Announced    EventType = "announced"
	Reminded     EventType = "reminded"
	Resolved     EventType = "resolved"
	AlertEdited  EventType = "alert_edited"
	AlertDeleted EventType = "alert_deleted"
	Reached      EventType = "reached"
)

// Incident is one time that an alert went off.
type Incident struct {
	ID      string `json:"id" validate:"required"`
	AlertID string `json:"alert_id" validate:"required"`
	// The alert's name at the time.
	Alert     string        `json:"alert" validate:"required"`
	Type      Type          `json:"type" validate:"required"`
	State     IncidentState `json:"state" validate:"required"`
	Threshold float64       `json:"threshold" validate:"required"`
	StartedAt time.Time     `json:"started_at" validate:"required" format:"date-time"`
	EndedAt   *time.Time    `json:"ended_at,omitzero" format:"date-time"`
	Cause     `gorm:"-"`
	Subjects  `gorm:"-"`
	// For a breaker alert.
	Breaker *BreakerName `json:"breaker,omitzero" gorm:"-"`
	// How many counters this incident stands for, once a quota or breaker alert has had its hour's share of incidents.
	Overflow int64 `json:"overflow,omitzero" format:"int64"`
} // @name Incident

// Cause is what set an incident off.
type Cause struct {
	Window   wire.Duration          `json:"window,omitzero" swaggertype:"string" example:"5m"`
	Reading  *Reading               `json:"reading,omitzero"`
	TopRules []usage.RuleRejections `json:"top_rules,omitempty"`
	Quota    *QuotaUse              `json:"quota,omitzero"`
}

// Subjects are the end users behind an incident. They are kept no longer than the decision log's.
type Subjects struct {
	TopSubjects []decisionlog.SubjectRejections `json:"top_subjects,omitempty"`
	// Whose quota or breaker it is, such as "user=42". Left out for a rule with one counter.
	Subject string `json:"subject,omitzero"`
}

// Event is one step in an incident's history.
type Event struct {
	IncidentID string    `json:"-"`
	TenantID   string    `json:"-"`
	Revision   int64     `json:"-"`
	Type       EventType `json:"type" validate:"required"`
	At         time.Time `json:"at" validate:"required" format:"date-time"`
	// How many channels a notice was queued for.
	Notified int      `json:"notified" validate:"required"`
	Reading  *Reading `json:"reading,omitzero" gorm:"serializer:json"`
} // @name IncidentEvent

// TableName implements GORM's Tabler.
func (Event) TableName() string { return "incident_events" }

type incidentRow struct {
	Incident
	TenantID       string
	StoredCause    jsonColumn[Cause]          `gorm:"column:cause"`
	StoredSubjects *jsonColumn[Subjects]      `gorm:"column:subjects"`
	StoredBreaker  *jsonColumn[storedBreaker] `gorm:"column:breaker"`
	// EndedBy is set by an edit or a deletion of a breaker alert, maybe some rounds before the incident ends.
	EndedBy EventType
}

func (incidentRow) TableName() string { return "incidents" }

func (a *alertRow) newIncident(state IncidentState, at time.Time) *Incident {
	settings := &a.Settings.V
	return &Incident{
		ID: secret.NewID("inc"), AlertID: a.ID, Alert: settings.Name, Type: settings.Type, Threshold: settings.Threshold,
		State: state, StartedAt: at,
	}
}

// openIncidents saves new incidents, and publishes the announcement of each.
func (s *Service) openIncidents(tx *gorm.DB, a *alertRow, rows []*incidentRow, announce func(*Incident) announcement) error {
	if len(rows) == 0 {
		return nil
	}
	if err := tx.Create(rows).Error; err != nil {
		return err
	}
	all := make([]announcement, len(rows))
	for i, row := range rows {
		all[i] = announce(&row.Incident)
	}
	return s.publish(tx, a, all...)
}

// addOverflow counts more counters in the incident that stands for those past the hour's share.
func (a *alertRow) addOverflow(tx *gorm.DB, counters int) error {
	if counters == 0 {
		return nil
	}
	return oneIncident(tx, a.TenantID, a.Status.V.Incident).Update("overflow", gorm.Expr("overflow + ?", counters)).Error
}

func newIncidentRow(tenantID string, incident *Incident) *incidentRow {
	return &incidentRow{
		Incident: *incident, TenantID: tenantID,
		StoredCause: jsonColumn[Cause]{incident.Cause}, StoredSubjects: &jsonColumn[Subjects]{incident.Subjects},
	}
}

func oneIncident(tx *gorm.DB, tenantID, id string) *gorm.DB {
	return database.OfTenant(tx, "incidents", tenantID).Where("id = ?", id)
}

// showIncident hides subjects that are past their time, whether or not they have been erased yet.
func (s *Service) showIncident(row *incidentRow) Incident {
	if row.Cause = row.StoredCause.V; row.StoredBreaker != nil {
		row.Breaker = &row.StoredBreaker.V.BreakerName
	}
	if row.StoredSubjects != nil && row.StartedAt.After(s.subjectsExpiredAt()) {
		row.Subjects = row.StoredSubjects.V
	}
	return row.Incident
}

// IncidentFilter narrows a list of incidents. Empty fields keep all.
type IncidentFilter struct {
	AlertID string
	State   IncidentState
}

// Incidents lists a tenant's incidents, the newest first.
func (s *Service) Incidents(ctx context.Context, tenantID string, filter IncidentFilter, page wire.Page) (list wire.List[Incident], err error) {
	switch filter.State {
	case "", IncidentFiring, IncidentResolved, IncidentReached:
	default:
		return list, fault.New(fault.Invalid, "state must be firing, resolved or reached")
	}
	rows, err := database.List(ctx, s.config.DB, tenantID, page, database.NewestFirst(func(row *incidentRow) string { return row.ID }), func(db *gorm.DB) *gorm.DB {
		return database.Matching(database.OfTenant(db, "incidents", tenantID), map[string]string{"alert_id": filter.AlertID, "state": string(filter.State)})
	})
	return wire.MapList(rows, s.showIncident), err
}

// Incident returns one incident.
func (s *Service) Incident(ctx context.Context, tenantID, id string) (Incident, error) {
	var row incidentRow
	err := s.config.DB.Read(ctx, func(db *gorm.DB) error {
		return database.Found(oneIncident(db, tenantID, id).Take(&row), "incident", id)
	})
	return s.showIncident(&row), err
}

// Events lists an incident's history, the oldest first.
func (s *Service) Events(ctx context.Context, tenantID, id string, page wire.Page) (list wire.List[Event], err error) {
	if _, err := s.Incident(ctx, tenantID, id); err != nil {
		return list, err
	}
	order := database.Order[Event]{Column: "revision", Numeric: true, Of: func(e *Event) string { return strconv.FormatInt(e.Revision, 10) }}
	return database.List(ctx, s.config.DB, tenantID, page, order, func(db *gorm.DB) *gorm.DB {
		return database.OfTenant(db, "incident_events", tenantID).Where("incident_id = ?", id)
	})
}
