package database

import (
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

// ErrUnavailable reports that the database did not answer.
var ErrUnavailable = fault.New(fault.Unavailable, "the database is unavailable; checks with known keys go on, and this call can be tried again")

// PostgreSQL's error classes for a lost connection, a transaction on a read-only server, exhausted
// resources, and a shutdown.
var outageClasses = []string{"08", "25", "53", "57"}

func isOutage(err error) bool {
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return slices.Contains(outageClasses, refusal.Code[:2])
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
