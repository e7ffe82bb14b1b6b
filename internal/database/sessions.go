package database

import (
	"context"
	"database/sql/driver"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	// reconnectInterval is how often a node looks, through new connections, whether a read-only database has become writable.
	reconnectInterval = time.Second
	generationKey     = "generation"
)

// sessions can have every connection to PostgreSQL replaced at its next use, which database/sql has no call for.
type sessions struct {
	generation   atomic.Int64
	lastReplaced moment
}

func (s *sessions) replaceAll() {
	s.generation.Add(1)
	s.lastReplaced.note()
}

// stamp runs on each new connection.
func (s *sessions) stamp(_ context.Context, conn *pgx.Conn) error {
	conn.PgConn().CustomData()[generationKey] = s.generation.Load()
	return nil
}

// discardIfOld runs before a connection is used again. On ErrBadConn, database/sql closes it and takes another.
func (s *sessions) discardIfOld(_ context.Context, conn *pgx.Conn) error {
	if conn.PgConn().CustomData()[generationKey] != s.generation.Load() {
		return driver.ErrBadConn
	}
	return nil
}
