// Package database opens PostgreSQL or SQLite, migrates it, and bounds every call to it in time.
package database

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/background"
)

const callTimeout = 5 * time.Second

// DB is the database. While it is down, every call fails at once with an Unavailable fault.
type DB struct {
	// Three pools of connections. reserved is for the cache of keys and the ping, which must not queue behind other calls.
	writer, reader, reserved *gorm.DB
	postgres                 bool
	logger                   *slog.Logger
	sessions                 sessions
	shares                   shares
	health
	loops *background.Group
	// complaints keeps a failure that every call meets from flooding the log.
	complaints rate.Sometimes
}

// Read runs queries outside a transaction.
func (db *DB) Read(ctx context.Context, work func(*gorm.DB) error) error {
	return db.call(ctx, db.reader, callTimeout, work)
}

// Query is Read for work that has a result.
func Query[T any](ctx context.Context, db *DB, work func(*gorm.DB) (T, error)) (result T, err error) {
	err = db.Read(ctx, func(session *gorm.DB) (err error) {
		result, err = work(session)
		return err
	})
	return result, err
}

// Write runs work in one transaction.
func (db *DB) Write(ctx context.Context, work func(tx *gorm.DB) error) error {
	return db.WriteWithin(ctx, callTimeout, work)
}

// WriteWithin is Write for work that is known to be long.
func (db *DB) WriteWithin(ctx context.Context, timeout time.Duration, work func(tx *gorm.DB) error) error {
	if db.readOnly.Load() && !db.down.Load() {
		return unavailable(errReadOnly, nil)
	}
	return db.call(ctx, db.writer, timeout, func(session *gorm.DB) error {
		return session.Transaction(func(tx *gorm.DB) error {
			if db.postgres {
				// A node that freezes must not keep its locks from the others.
				if err := tx.Exec("SET LOCAL idle_in_transaction_session_timeout = '5s'").Error; err != nil {
					return err
				}
			}
			return work(tx)
		})
	})
}

// Snapshot runs queries that all see one moment, on connections kept for the purpose.
func (db *DB) Snapshot(ctx context.Context, timeout time.Duration, work func(tx *gorm.DB) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if db.postgres {
		options.Isolation = sql.LevelRepeatableRead
	}
	return db.call(ctx, db.reserved, timeout, func(session *gorm.DB) error { return session.Transaction(work, options) })
}

func (db *DB) call(ctx context.Context, pool *gorm.DB, timeout time.Duration, work func(*gorm.DB) error) error {
	if db.down.Load() {
		return ErrUnavailable
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := work(pool.WithContext(ctx)); err != nil {
		return db.explain(ctx, err)
	}
	return nil
}

// Kind is "postgres" or "sqlite".
func (db *DB) Kind() string { return db.reader.Name() }

// Close releases the connections.
func (db *DB) Close() error {
	db.loops.Stop()
	var failures []error
	for _, pool := range []*gorm.DB{db.reserved, db.reader, db.writer} {
		if connections, err := pool.DB(); err == nil {
			failures = append(failures, connections.Close())
		}
	}
	return errors.Join(failures...)
}

// Time is t as both databases store it, so that what is written compares equal to what is read.
func Time(t time.Time) time.Time { return t.UTC().Truncate(time.Microsecond) }
