package alerting

import (
	"database/sql"
	"database/sql/driver"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/wire"
)

// jsonColumn is a value that is stored as JSON text.
type jsonColumn[T any] struct{ V T }

func (d jsonColumn[T]) Value() (driver.Value, error) {
	text, err := wire.Encode(d.V)
	return string(text), err
}

func (d *jsonColumn[T]) Scan(column any) error {
	var text sql.Null[[]byte]
	if err := text.Scan(column); err != nil {
		return err
	}
	*d = jsonColumn[T]{}
	return wire.Decode(text.V, &d.V)
}

type alertRow struct {
	ID, TenantID string
	Revision     int64
	Settings     jsonColumn[Settings]
	Status       jsonColumn[status]
	Type         Type
	WindowMs     int64
	Open         bool
	CreatedAt    time.Time
}

func (alertRow) TableName() string { return "alerts" }

func (a *alertRow) copyIndexedColumns() {
	a.Type, a.WindowMs, a.Open = a.Settings.V.Type, time.Duration(a.Settings.V.Window).Milliseconds(), a.Status.V.State != OK
	if a.Settings.V.On != "" {
		a.Type = beyondQuota
	}
}

func oneAlert(tx *gorm.DB, tenantID, id string) *gorm.DB {
	return database.OfTenant(tx, "alerts", tenantID).Where("id = ?", id)
}

func readAlert(tx *gorm.DB, tenantID, id string) (*alertRow, error) {
	a := &alertRow{}
	return a, database.Found(oneAlert(tx, tenantID, id).Take(a), "alert", id)
}

// lockAlert locks an alert's row until the transaction ends. It raises the revision, so an evaluation that read
// the alert earlier will fail lockUnchanged and change nothing.
func lockAlert(tx *gorm.DB, tenantID, id string) (*alertRow, error) {
	if err := oneAlert(tx, tenantID, id).Update("revision", gorm.Expr("revision + 1")).Error; err != nil {
		return nil, err
	}
	return readAlert(tx, tenantID, id)
}

// lockUnchanged is lockAlert for a row that was read earlier. It reports false if the row has been written since.
func (a *alertRow) lockUnchanged(tx *gorm.DB) (locked bool, err error) {
	result := oneAlert(tx, a.TenantID, a.ID).Where("revision = ?", a.Revision).Update("revision", a.Revision+1)
	a.Revision++
	return result.RowsAffected == 1, result.Error
}

// save writes the alert, which the caller must have locked.
func (a *alertRow) save(tx *gorm.DB) error {
	a.copyIndexedColumns()
	return oneAlert(tx, a.TenantID, a.ID).Updates(map[string]any{
		"settings": a.Settings, "type": a.Type, "status": a.Status, "window_ms": a.WindowMs, "open": a.Open,
	}).Error
}

// counter names a row of alert_counters: a number that all nodes share.
type counter string

const (
	rounds        counter = "rounds"
	breakerRounds counter = "breaker_rounds"
	// quotaEdits counts those of breaker alerts too.
	quotaEdits counter = "quota_edits"
)

func (c counter) row(tx *gorm.DB) *gorm.DB {
	return tx.Table("alert_counters").Where("name = ?", string(c))
}

func (c counter) read(tx *gorm.DB) (value int64, err error) {
	err = c.row(tx).Select("value").Scan(&value).Error
	return value, err
}

func (c counter) raise(tx *gorm.DB) error {
	return c.row(tx).Update("value", gorm.Expr("value + 1")).Error
}
