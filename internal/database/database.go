// Package database opens PostgreSQL or SQLite, migrates it, and bounds every call to it in time.
package database

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/background"
)

const (
	callTimeout  = 5 * time.Second
	pingTimeout  = 2 * time.Second
	pingInterval = 250 * time.Millisecond
)

// DB is the database. While it is down, every call fails at once with an Unavailable fault.
type DB struct {
	// Three pools of connections. reserved is for the cache of keys and the ping, which must not queue behind other calls.
	writer, reader, reserved *gorm.DB
	postgres                 bool
	logger                   *slog.Logger
	down                     atomic.Bool
	lastOutage               atomic.Pointer[time.Time]
	loops                    *background.Group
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
	err := work(pool.WithContext(ctx))
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNoSession):
		db.complaints.Do(func() { db.logger.Error("a new connection to the database is of no use", "error", errNoSession) })
		return errors.Join(ErrUnavailable, err)
	case ctx.Err() != nil:
		// A slow query or a caller that left says nothing about the database. The ping notices a freeze.
		return errors.Join(ErrUnavailable, err)
	case isOutage(err):
		db.noteOutage()
		return errors.Join(ErrUnavailable, err)
	}
	return err
}

func (db *DB) noteOutage() { db.lastOutage.Store(new(time.Now())) }

// SteadyFor reports whether this node has met no outage, however short, for so long.
func (db *DB) SteadyFor(span time.Duration) bool {
	last := db.lastOutage.Load()
	return db.Healthy() && (last == nil || time.Since(*last) >= span)
}

// Healthy reports whether the database answered when last asked. It does not block.
func (db *DB) Healthy() bool { return !db.down.Load() }

func (db *DB) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	err := db.reserved.WithContext(ctx).Exec("SELECT 1").Error
	if err != nil || !db.Healthy() {
		db.noteOutage()
	}
	return err
}

func (db *DB) checkHealth(ctx context.Context) {
	err := db.ping(ctx)
	if err != nil && db.Healthy() {
		// One stale connection, or a pause of this process, is no reason to refuse every call.
		err = db.ping(ctx)
	}
	if ctx.Err() != nil {
		return
	}
	switch wasDown := db.down.Swap(err != nil); {
	case err != nil && !wasDown:
		db.logger.Error("the database is not answering; checks go on from the cache", "error", err)
	case err == nil && wasDown:
		db.logger.Info("the database is answering again")
	}
}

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
