package database

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/migrations"
)

const (
	migrationLockInterval = 100 * time.Millisecond
	// A node logs that it is waiting for another's migration after a second, and gives up after ten minutes.
	triesBeforeLogging = int(time.Second / migrationLockInterval)
	migrationLockTries = int(10 * time.Minute / migrationLockInterval)
)

var errMigrationLocked = errors.New("migrating: another node has held the migration lock for ten minutes")

// migratePostgres waits for its turn by asking again and again. Waiting inside the database would hold a session,
// and enough waiting nodes would leave a pooler none for the node that is migrating.
func (db *DB) migratePostgres(ctx context.Context) error {
	for try := range migrationLockTries {
		if err := db.migrateUnlessLocked(ctx); !errors.Is(err, errMigrationLocked) {
			return err
		}
		if try == triesBeforeLogging {
			db.logger.Info("waiting for another node to finish migrating the database")
		}
		select {
		case <-time.After(migrationLockInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return errMigrationLocked
}

// migrateUnlessLocked keeps a transaction open to hold the lock, and migrates on another connection. A lock held by a
// session would not survive a pooler in transaction mode. Its number is the one that earlier releases lock too.
func (db *DB) migrateUnlessLocked(ctx context.Context) error {
	return db.reserved.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		// The server must not end this transaction for being idle during a long migration.
		if err := tx.Exec("SET LOCAL idle_in_transaction_session_timeout = 0").Error; err != nil {
			return err
		}
		var locked bool
		if err := tx.Raw("SELECT pg_try_advisory_xact_lock(?)", lock.DefaultLockID).Scan(&locked).Error; err != nil {
			return err
		}
		if !locked {
			return errMigrationLocked
		}
		return db.migrate(ctx, goose.DialectPostgres)
	})
}

func (db *DB) migrate(ctx context.Context, dialect goose.Dialect) error {
	pool, err := db.writer.DB()
	if err != nil {
		return err
	}
	if err := pool.PingContext(ctx); err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, migrations.Files)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating: %w", err)
	}
	return nil
}
