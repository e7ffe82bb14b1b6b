package database

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	pingTimeout  = 2 * time.Second
	pingInterval = 250 * time.Millisecond
	// diskFullMemory is how long one write that found the disk full makes the database count as unhealthy.
	// A smaller write may still fit, so a success proves nothing.
	diskFullMemory = 5 * time.Second
)

// health is what this node has lately seen of the database.
type health struct {
	down, readOnly           atomic.Bool
	lastOutage, lastDiskFull moment
}

// moment is when something last happened.
type moment struct{ at atomic.Pointer[time.Time] }

func (m *moment) note() { m.at.Store(new(time.Now())) }

func (m *moment) within(span time.Duration) bool {
	at := m.at.Load()
	return at != nil && time.Since(*at) < span
}

// Healthy reports whether the database answered when last asked, and takes writes. It does not block.
func (db *DB) Healthy() bool {
	return !db.down.Load() && !db.readOnly.Load() && !db.lastDiskFull.within(diskFullMemory)
}

// SteadyFor reports whether this node has met no outage, however short, for so long.
func (db *DB) SteadyFor(span time.Duration) bool { return db.Healthy() && !db.lastOutage.within(span) }

func (db *DB) ping(ctx context.Context) (readOnly bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	err = db.reserved.WithContext(ctx).Raw("SELECT current_setting('transaction_read_only') = 'on'").Scan(&readOnly).Error
	if err != nil || readOnly || !db.Healthy() {
		db.lastOutage.note()
	}
	return readOnly, err
}

func (db *DB) checkHealth(ctx context.Context) {
	readOnly, err := db.ping(ctx)
	if err != nil && !db.down.Load() {
		// One stale connection, or a pause of this process, is no reason to refuse every call.
		readOnly, err = db.ping(ctx)
	}
	if ctx.Err() != nil {
		return
	}
	if err == nil {
		db.noteReadOnly(readOnly)
	}
	switch wasDown := db.down.Swap(err != nil); {
	case err != nil && !wasDown:
		db.logger.Error("the database is not answering; checks go on from the cache", "error", err)
	case err == nil && wasDown:
		db.logger.Info("the database is answering again")
	}
}

// noteReadOnly keeps replacing the connections while the database is read-only, and once more when it no longer is.
// A session that began read-only can stay so for good, as one does that is left on the former primary.
func (db *DB) noteReadOnly(readOnly bool) {
	was := db.readOnly.Load()
	if readOnly != was || readOnly && !db.sessions.lastReplaced.within(reconnectInterval) {
		db.sessions.replaceAll()
	}
	db.readOnly.Store(readOnly)
	switch {
	case readOnly && !was:
		db.logger.Error("the database is read-only; checks and reads go on, and changes are refused")
	case was && !readOnly:
		db.logger.Info("the database takes writes again")
	}
}
