package database

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"
	"time"

	"github.com/glebarez/sqlite"
	"github.com/pressly/goose/v3"
	"golang.org/x/time/rate"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/headgate-quota/headgate/internal/background"
)

const (
	reservedConnections = 2
	sqliteReaders       = 8
)

func newDB(logger *slog.Logger) *DB {
	return &DB{logger: logger, shares: newShares(), loops: background.NewGroup(), complaints: rate.Sometimes{Interval: time.Minute}}
}

// SQLiteFile is where the database in a folder is.
func SQLiteFile(folder string) string { return filepath.Join(folder, "headgate.db") }

// OpenSQLite opens or creates the database in a folder, and migrates it.
func OpenSQLite(ctx context.Context, folder string, log *slog.Logger) (*DB, error) {
	file := "file:" + url.PathEscape(SQLiteFile(folder)) +
		"?_pragma=busy_timeout(5000)&_pragma=foreign_keys(1)"
	// SQLite has one writer at a time. Queueing for one connection is fair; its own busy loop is not.
	writer, err := openSQLitePool(file+"&_pragma=journal_mode(wal)&_txlock=immediate", 1)
	if err != nil {
		return nil, err
	}
	db := newDB(log)
	db.writer, db.reader, db.reserved = writer, writer, writer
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
		// A connection remembers each query's columns, so "SELECT *" would fail once a newer node's migration has added one.
		QueryFields: true,
	}
}
