package database

import (
	"context"
	"errors"
	"math"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/heavywork"
)

const (
	// reportTimeout leaves time to send the answer within the minute that a request may take.
	reportTimeout = 50 * time.Second
	// maxCallsOfTenant is how many of a tenant's calls may run or wait in one share.
	maxCallsOfTenant = 256
)

var errSlowReport = fault.New(fault.Unavailable,
	"the report did not finish within %v, its wait behind this tenant's other reports included; ask for a shorter time, or for one key", reportTimeout)

// shares split the connections among the kinds of work that a tenant can make slow. Together they leave some over,
// for signing in and for the background loops.
type shares struct{ reports, lists, edits *share }

func newShares() shares {
	return shares{reports: newShare("reports", 3, 1), lists: newShare("lists", 3, 2), edits: newShare("edits", 2, 1)}
}

// Report is Read for a query that may sum up months of a tenant's traffic.
func (db *DB) Report(ctx context.Context, tenantID string, work func(*gorm.DB) error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, reportTimeout, errSlowReport)
	defer cancel()
	err := db.shares.reports.run(ctx, tenantID, func() error { return db.call(ctx, db.reader, reportTimeout, work) })
	if err != nil && errors.Is(context.Cause(ctx), errSlowReport) {
		return unavailable(errSlowReport, err)
	}
	return err
}

// WriteInTurn is Write for a transaction that takes a lock which all tenants share. However many of them one tenant
// sends, they wait here and hold no connection, and another tenant's goes ahead of them.
func (db *DB) WriteInTurn(ctx context.Context, tenantID string, work func(tx *gorm.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return db.shares.edits.run(ctx, tenantID, func() error { return db.Write(ctx, work) })
}

func (db *DB) readList(ctx context.Context, tenantID string, work func(*gorm.DB) error) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	return db.shares.lists.run(ctx, tenantID, func() error { return db.Read(ctx, work) })
}

// share lets some calls run at once, of which only a few may be one tenant's.
type share struct {
	tenants *heavywork.Turns
	all     *heavywork.Queue
}

func newShare(what string, atOnce, perTenant int) *share {
	return &share{heavywork.NewTurns(perTenant, maxCallsOfTenant, what), heavywork.NewQueueOf(atOnce, math.MaxInt, what+" are waiting for the database")}
}

func (s *share) run(ctx context.Context, tenantID string, work func() error) error {
	return s.tenants.Run(ctx, tenantID, func() error { return s.all.Run(ctx, work) })
}
