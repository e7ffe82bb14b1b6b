package database

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
)

const (
	postgresConnections = 10
	// postgresIdleTime closes what a busy moment has opened, since in a pooler's session mode another node may need it.
	postgresIdleTime = 30 * time.Second
)

var errNoSession = errors.New("the server accepted the login but answers no query; " +
	"behind PgBouncer this means that its pool is full, so set pool_mode = transaction or raise default_pool_size")

// OpenPostgres connects and migrates. Any number of nodes may do so at once.
func OpenPostgres(ctx context.Context, address string, log *slog.Logger) (*DB, error) {
	config, err := postgresConfig(address)
	if err != nil {
		return nil, err
	}
	db := newDB(log)
	db.postgres, db.writer = true, db.openPostgresPool(config, postgresConnections)
	db.reader, db.reserved = db.writer, db.openPostgresPool(config, reservedConnections)
	if err := db.migratePostgres(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.loops.Every(pingInterval, db.checkHealth)
	return db, nil
}

func postgresConfig(address string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil || !strings.HasPrefix(address, "postgres") {
		// The parser's own text can quote the password.
		return nil, errors.New("not a URL of the form postgres://user:password@host:5432/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = callTimeout
	}
	if !strings.Contains(address, "default_query_exec_mode=") {
		// The driver's default leaves named statements in the session, but a pooler in transaction mode gives
		// each transaction whichever session is free.
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return requireSession(ctx, conn, config.ConnectTimeout)
	}
	return config, nil
}

// requireSession tries a new connection. A pooler that has no session to give accepts the login, and then holds
// the first query for minutes without a word.
func requireSession(ctx context.Context, conn *pgconn.PgConn, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	err := conn.Ping(ctx)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("%w: %w", errNoSession, err)
	}
	return err
}

func (db *DB) openPostgresPool(config *pgx.ConnConfig, connections int) *gorm.DB {
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(db.sessions.stamp), stdlib.OptionResetSession(db.sessions.discardIfOld))
	limit(pool, connections)
	pool.SetConnMaxIdleTime(postgresIdleTime)
	wrapped, _ := gorm.Open(postgres.New(postgres.Config{Conn: pool}), gormConfig()) // connects later, so cannot fail
	return wrapped
}
