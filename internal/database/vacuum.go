package database

import (
	"context"
	"errors"
	"strings"
	"time"

	"gorm.io/gorm"
)

// Vacuum clears out what changed and deleted rows have left behind. SQLite rebuilds its whole file and empties its log.
// PostgreSQL frees the tables' old rows without blocking anyone, and renews the samples of values in its statistics.
func (db *DB) Vacuum(ctx context.Context, timeout time.Duration, tables ...string) error {
	return db.call(ctx, db.writer, timeout, func(session *gorm.DB) error {
		if db.postgres {
			return session.Exec("VACUUM (ANALYZE) " + strings.Join(tables, ", ")).Error
		}
		if err := session.Exec("VACUUM").Error; err != nil {
			return err
		}
		var checkpoint struct{ Busy bool }
		if err := session.Raw("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&checkpoint).Error; err != nil || !checkpoint.Busy {
			return err
		}
		return errors.New("another program is reading the database, so its log could not be emptied")
	})
}
