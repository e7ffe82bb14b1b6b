package alerting

import (
	"database/sql"
	"database/sql/driver"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/wire"
)

// document is a value that is stored as JSON text.
type document[T any] struct{ V T }

func (d document[T]) Value() (driver.Value, error) {
	text, err := wire.Encode(d.V)
	return string(text), err
}

func (d *document[T]) Scan(column any) error {
	var text sql.Null[[]byte]
	if err := text.Scan(column); err != nil {
		return err
	}
	*d = document[T]{}
	return wire.Decode(text.V, &d.V)
}

type alertRow struct {
	ID, TenantID string
	Revision     int64
	Settings     document[Settings]
	Status       document[status]
	Type         Type
	WindowMs     int64
	Open         bool
	CreatedAt    time.Time
}

func (alertRow) TableName() string { return "alerts" }

func (a *alertRow) copyIndexedColumns() {
	a.Type, a.WindowMs, a.Open = a.Settings.V.Type, time.Duration(a.Settings.V.Window).Milliseconds(), a.Status.V.State != OK
}

func oneAlert(tx *gorm.DB, tenantID, id string) *gorm.DB {
	return database.OfTenant(tx, "alerts", tenantID).Where("id = ?", id)
}

func readAlert(tx *gorm.DB, tenantID, id string) (*alertRow, error) {
	a := &alertRow{}
	return a, database.Found(oneAlert(tx, tenantID, id).Take(a), "alert", id)
}

// lockAlert keeps an alert to this transaction, and voids every evaluation that has read it before.
func lockAlert(tx *gorm.DB, tenantID, id string) (*alertRow, error) {
	if err := oneAlert(tx, tenantID, id).Update("revision", gorm.Expr("revision + 1")).Error; err != nil {
		return nil, err
	}
	return readAlert(tx, tenantID, id)
}

// lockUnchanged is lockAlert for a row that was read earlier. It fails if another has written since.
func (a *alertRow) lockUnchanged(tx *gorm.DB) (locked bool, err error) {
	result := oneAlert(tx, a.TenantID, a.ID).Where("revision = ?", a.Revision).Update("revision", a.Revision+1)
	a.Revision++
	return result.RowsAffected == 1, result.Error
}

// save needs the lock.
func (a *alertRow) save(tx *gorm.DB) error {
	a.copyIndexedColumns()
	return oneAlert(tx, a.TenantID, a.ID).Updates(map[string]any{
		"settings": a.Settings, "status": a.Status, "window_ms": a.WindowMs, "open": a.Open,
	}).Error
}

// counter names a row of alert_counters.
type counter string

const (
	rounds     counter = "rounds"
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
