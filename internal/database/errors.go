package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// ErrUnavailable reports that the database did not answer, or cannot take a write for now.
var ErrUnavailable = fault.New(fault.Unavailable, "the database is unavailable; checks with known keys go on, and this call can be tried again")

var (
	errReadOnly = fault.New(fault.Unavailable, "the database is read-only for now; checks go on, and this call can be tried again")
	errDiskFull = fault.New(fault.Unavailable, "the database's disk is full; checks go on, and this call can be tried again once there is room")
	errDiskIO   = fault.New(fault.Unavailable, "the database cannot use its disk, which may be full; checks go on, and this call can be tried again")
)

const (
	postgresReadOnly = "25006"
	postgresDiskFull = "53100"
	// The low byte of an SQLite code is its kind. A full disk gives an I/O error if it is the log's index that cannot grow.
	sqliteIOError  = 10
	sqliteDiskFull = 13
)

// unavailableError is an ErrUnavailable that gives callers a more exact reason.
type unavailableError struct{ error }

func unavailable(reason *fault.Error, cause error) error {
	return unavailableError{errors.Join(reason, cause)}
}

func (e unavailableError) Unwrap() error { return e.error }

func (unavailableError) Is(target error) bool { return target == error(ErrUnavailable) }

// explain turns the failures that may pass into Unavailable faults, and notes what they say about the database.
func (db *DB) explain(ctx context.Context, err error) error {
	switch diskTrouble := diskTroubleOf(err); {
	case errors.Is(err, errNoSession):
		db.complaints.Do(func() { db.logger.Error("a new connection to the database is of no use", "error", errNoSession) })
		return errors.Join(ErrUnavailable, err)
	case ctx.Err() != nil:
		// A slow query or a caller that left says nothing about the database. The ping notices a freeze.
		return errors.Join(ErrUnavailable, err)
	case diskTrouble != nil:
		db.lastOutage.note()
		db.lastDiskFull.note()
		db.complaints.Do(func() { db.logger.Error(diskTrouble.Detail, "error", err) })
		return unavailable(diskTrouble, err)
	case postgresCode(err) == postgresReadOnly:
		db.lastOutage.note()
		db.sessions.replaceAll()
		return unavailable(errReadOnly, err)
	case isOutage(err):
		db.lastOutage.note()
		return errors.Join(ErrUnavailable, err)
	}
	return err
}

func postgresCode(err error) string {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code
	}
	return ""
}

type sqliteError interface {
	error
	Code() int
}

// diskTroubleOf is nil for an error that has nothing to do with the disk.
func diskTroubleOf(err error) *fault.Error {
	var sqliteKind int
	if refusal, ok := errors.AsType[sqliteError](err); ok {
		sqliteKind = refusal.Code() & 0xff
	}
	switch {
	case sqliteKind == sqliteDiskFull, postgresCode(err) == postgresDiskFull:
		return errDiskFull
	case sqliteKind == sqliteIOError:
		return errDiskIO
	}
	return nil
}

// PostgreSQL's error classes for a lost connection, a transaction on a read-only server, exhausted
// resources, and a shutdown.
var outageClasses = []string{"08", "25", "53", "57"}

func isOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if code := postgresCode(err); code != "" {
		return slices.Contains(outageClasses, code[:2])
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, driver.ErrBadConn) || errors.Is(err, pgconn.ErrConnClosed) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// Found turns a statement that touched no row into a NotFound fault that names what was sought.
func Found(result *gorm.DB, kind, name string) error {
	if errors.Is(result.Error, gorm.ErrRecordNotFound) || result.Error == nil && result.RowsAffected == 0 {
		return fault.New(fault.NotFound, "there is no %s %q", kind, wire.Excerpt(name))
	}
	return result.Error
}
