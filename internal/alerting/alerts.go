package alerting

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Alert is an alert and how it stands.
type Alert struct {
	ID string `json:"id" validate:"required"`
	Settings
	State State `json:"state" validate:"required"`
	// The id of the open incident, which a muted alert may have too. A breaker alert shows the newest of its own.
	Incident  string    `json:"incident,omitzero"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
	tag       string
} // @name Alert

// ETag changes with the settings, and not with the state.
func (a Alert) ETag() string { return a.tag }

func (a *alertRow) tag() string { return wire.Tag(a.Settings.V) }

// show leaves out what has lapsed: deleted channels, and a mute that is over.
func (a *alertRow) show(channels []string, now time.Time) Alert {
	shown := Alert{ID: a.ID, Settings: a.Settings.V, State: a.Status.V.State, CreatedAt: a.CreatedAt, tag: a.tag()}
	if shown.Type == Breaker && a.Status.V.Incident != "" {
		shown.State = Firing
	}
	if shown.State == Firing {
		shown.Incident = a.Status.V.Incident
	}
	if shown.Channels != nil {
		shown.Channels = new(shown.channelsAmong(channels))
	}
	if shown.muted(now) {
		shown.State = Muted
	} else {
		shown.MutedUntil = time.Time{}
	}
	return shown
}

// CreateDefault gives a new tenant its first alert, which goes to all the channels that it will make.
func (s *Service) CreateDefault(tx *gorm.DB, tenantID string) error {
	_, err := s.insert(tx, tenantID, Settings{Name: "High reject rate", Condition: defaultCondition})
	return err
}

func (s *Service) insert(tx *gorm.DB, tenantID string, settings Settings) (*alertRow, error) {
	a := &alertRow{ID: secret.NewID("alt"), TenantID: tenantID, CreatedAt: s.now()}
	a.Settings.V, a.Status.V = settings, status{State: OK}
	a.copyIndexedColumns()
	return a, tx.Create(a).Error
}

// Create makes an alert.
func (s *Service) Create(ctx context.Context, tenantID string, fields Fields) (Alert, error) {
	settings, err := s.validate(ctx, tenantID, Settings{}, &fields)
	if err != nil {
		return Alert{}, err
	}
	return s.edit(ctx, tenantID, &fields, func(tx *gorm.DB) (*alertRow, error) {
		var count int64
		if err := database.OfTenant(tx, "alerts", tenantID).Count(&count).Error; err != nil {
			return nil, err
		}
		if ceilings := s.config.Ceilings.Tenant(tenantID); count >= int64(ceilings.Most(ceiling.Alerts)) {
			return nil, ceilings.Reached(ceiling.Alerts, "alerts")
		}
		return s.insert(tx, tenantID, settings)
	})
}

// Update edits an alert. A new condition starts afresh, and closes the incident of the old one.
func (s *Service) Update(ctx context.Context, asked wire.Edit, fields Fields) (Alert, error) {
	tenantID := asked.TenantID
	present, err := s.Alert(ctx, tenantID, asked.ID)
	if err == nil {
		_, err = s.validate(ctx, tenantID, present.Settings, &fields)
	}
	if err != nil {
		return Alert{}, err
	}
	return s.edit(ctx, tenantID, &fields, func(tx *gorm.DB) (*alertRow, error) {
		a, err := lockForEdit(tx, asked)
		if err != nil {
			return nil, err
		}
		settings, err := fields.onto(a.Settings.V, s.now())
		if err == nil && settings.Condition != a.Settings.V.Condition {
			err = s.endIncident(tx, a, AlertEdited)
		}
		if err != nil {
			return nil, err
		}
		a.Settings.V = settings
		return a, a.save(tx)
	})
}

// Delete removes an alert and closes its open incident. Its incidents stay.
func (s *Service) Delete(ctx context.Context, asked wire.Edit) error {
	_, err := s.edit(ctx, asked.TenantID, &Fields{}, func(tx *gorm.DB) (*alertRow, error) {
		a, err := lockForEdit(tx, asked)
		if err != nil {
			return nil, err
		}
		if err := s.endIncident(tx, a, AlertDeleted); err != nil {
			return nil, err
		}
		return a, oneAlert(tx, a.TenantID, a.ID).Delete(nil).Error
	})
	return err
}

func lockForEdit(tx *gorm.DB, asked wire.Edit) (*alertRow, error) {
	a, err := lockAlert(tx, asked.TenantID, asked.ID)
	if err != nil {
		return nil, err
	}
	return a, asked.Admit("alert", a.tag())
}

// validate checks that the key, plan and rule exist only if they change, so that an alert on a deleted plan can still be muted.
func (s *Service) validate(ctx context.Context, tenantID string, present Settings, fields *Fields) (Settings, error) {
	settings, err := fields.onto(present, s.now())
	if err == nil && settings.filter() != present.filter() {
		err = s.validateScope(ctx, tenantID, &settings.Condition)
	}
	return settings, err
}

func (s *Service) edit(ctx context.Context, tenantID string, fields *Fields, work func(*gorm.DB) (*alertRow, error)) (shown Alert, err error) {
	err = s.config.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := s.config.Delivery.RequireChannels(tx, tenantID, fields.Channels.To.Value); err != nil {
			return err
		}
		a, err := work(tx)
		if err != nil {
			return err
		}
		if shown, err = s.show(tx, a); err != nil {
			return err
		}
		if err := audit.Record(tx, shown); err != nil || a.Settings.V.Type == RejectRate {
			return err
		}
		return quotaEdits.raise(tx)
	})
	if err == nil && shown.Type != RejectRate {
		s.config.Report(ctx, "loading quota alerts", s.loadQuotaAlerts(ctx))
	}
	return shown, err
}

func (s *Service) endIncident(tx *gorm.DB, a *alertRow, why EventType) error {
	if a.Settings.V.Type == Breaker {
		_, err := s.endBreakerIncidents(tx, a, why)
		return err
	}
	switch a.Status.V.State {
	case Firing:
		return s.apply(tx, a, closing(a.Status.V, why, s.now()), &evidence{at: s.now()})
	case Pending:
		a.Status.V = status{State: OK}
	}
	return nil
}

func (s *Service) show(tx *gorm.DB, a *alertRow) (Alert, error) {
	channels, err := delivery.ChannelIDs(tx, a.TenantID)
	return a.show(channels, s.now()), err
}

// Alert returns one alert.
func (s *Service) Alert(ctx context.Context, tenantID, id string) (Alert, error) {
	return database.Query(ctx, s.config.DB, func(db *gorm.DB) (Alert, error) {
		a, err := readAlert(db, tenantID, id)
		if err != nil {
			return Alert{}, err
		}
		return s.show(db, a)
	})
}

// Alerts lists a tenant's alerts, the newest first.
func (s *Service) Alerts(ctx context.Context, tenantID string, page wire.Page) (list wire.List[Alert], err error) {
	rows, err := database.ListNewest(ctx, s.config.DB, "alerts", tenantID, page, func(a *alertRow) string { return a.ID })
	if err != nil {
		return list, err
	}
	channels, err := database.Query(ctx, s.config.DB, func(db *gorm.DB) ([]string, error) { return delivery.ChannelIDs(db, tenantID) })
	return wire.MapList(rows, func(a *alertRow) Alert { return a.show(channels, s.now()) }), err
}
