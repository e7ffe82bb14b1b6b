package database

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/glebarez/sqlite"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/migrations"
)

const (
	postgresConnections = 10
	reservedConnections = 2
	sqliteReaders       = 4
)

// OpenPostgres connects and migrates. Any number of nodes may do so at once.
func OpenPostgres(ctx context.Context, address string, log *slog.Logger) (*DB, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil || !strings.HasPrefix(address, "postgres") {
		// The parser's own text can quote the password.
		return nil, errors.New("not a URL of the form postgres://user:password@host:5432/database")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = callTimeout
	}
	db := &DB{postgres: true, logger: log, loops: background.NewGroup()}
	db.writer = wrapPostgres(stdlib.OpenDB(*config), postgresConnections)
	db.reader, db.reserved = db.writer, wrapPostgres(stdlib.OpenDB(*config), reservedConnections)
	locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(1, 600))
	if err == nil {
		err = db.migrate(ctx, goose.DialectPostgres, goose.WithSessionLocker(locker))
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	db.loops.Every(pingInterval, db.checkHealth)
	return db, nil
}

func wrapPostgres(pool *sql.DB, connections int) *gorm.DB {
	limit(pool, connections)
	db, _ := gorm.Open(postgres.New(postgres.Config{Conn: pool}), gormConfig()) // connects later, so cannot fail
	return db
}

// OpenSQLite opens or creates the database in a folder, and migrates it.
func OpenSQLite(ctx context.Context, folder string, log *slog.Logger) (*DB, error) {
	file := "file:" + url.PathEscape(filepath.Join(folder, "headgate.db")) +
		"?_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)"
	// SQLite has one writer at a time. Queueing for one connection is fair; its own busy loop is not.
	writer, err := openSQLitePool(file+"&_pragma=journal_mode(wal)&_txlock=immediate", 1)
	if err != nil {
		return nil, err
	}
	db := &DB{writer: writer, reader: writer, reserved: writer, logger: log, loops: background.NewGroup()}
	reader, readerErr := openSQLitePool(file, sqliteReaders)
	reserved, reservedErr := openSQLitePool(file, reservedConnections)
	if err = errors.Join(readerErr, reservedErr); err == nil {
		db.reader, db.reserved = reader, reserved
		err = db.migrate(ctx, goose.DialectSQLite3)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func openSQLitePool(file string, connections int) (*gorm.DB, error) {
	pool, err := sql.Open(sqlite.DriverName, file)
	if err != nil {
		return nil, err
	}
	limit(pool, connections)
	return gorm.Open(sqlite.Dialector{Conn: pool}, gormConfig())
}

func limit(pool *sql.DB, connections int) {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
}

func gormConfig() *gorm.Config {
	return &gorm.Config{
		// Errors are reported by whoever gets them; GORM's own log would quote values.
		Logger:                 logger.Discard,
		TranslateError:         true,
		SkipDefaultTransaction: true,
		DisableAutomaticPing:   true,
		NowFunc:                func() time.Time { return Time(time.Now()) },
	}
}

func (db *DB) migrate(ctx context.Context, dialect goose.Dialect, options ...goose.ProviderOption) error {
	pool, err := db.writer.DB()
	if err != nil {
		return err
	}
	if err := pool.PingContext(ctx); err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, migrations.Files, options...)
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return fmt.Errorf("migrating: %w", err)
	}
	return nil
}
