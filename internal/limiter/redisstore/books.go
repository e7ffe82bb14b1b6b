package redisstore

import (
	"context"
	"errors"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// syncKeys is what reading and writing a book or a wallet costs Redis, in keys.
const syncKeys = 8

// SyncBooks implements limiter.Books.
func (s *Store) SyncBooks(_ context.Context, syncs []*limiter.BookSync) {
	operations := make([]operation, len(syncs))
	for i, asked := range syncs {
		operations[i] = &exchange[algorithm.CycleUse, *algorithm.CycleUse]{
			errand: errand{owner: asked.Owner, keys: syncKeys}, code: opSyncBook, last: asked.Final,
			Sync: &asked.Sync, version: &asked.Book.Version, rows: &asked.Book.Cycles,
		}
	}
	s.run(operations...)
}

// SyncWallets implements limiter.Books.
func (s *Store) SyncWallets(_ context.Context, syncs []*limiter.WalletSync) {
	operations := make([]operation, len(syncs))
	for i, asked := range syncs {
		operations[i] = &exchange[algorithm.Grant, *algorithm.Grant]{
			errand: errand{owner: asked.Owner, keys: syncKeys + len(asked.Wallet.Grants)}, code: opSyncWallet, last: asked.LastSerial,
			Sync: &asked.Sync, version: &asked.Wallet.Version, rows: &asked.Wallet.Grants,
		}
	}
	s.run(operations...)
}

// exchange sends the database's copy of a book or a wallet, and replaces it with the store's.
type exchange[Row any, P interface {
	*Row
	Figures() []*int64
}] struct {
	errand
	*limiter.Sync
	code    byte
	last    int64
	version *int64
	rows    *[]Row
}

func (op *exchange[Row, P]) fail(err error) { op.Err = err }

func (op *exchange[Row, P]) encode(c *call) {
	saved := appendNumbers(nil, *op.version)
	for i := range *op.rows {
		for _, figure := range P(&(*op.rows)[i]).Figures() {
			saved = appendNumbers(saved, *figure)
		}
	}
	c.start(op.code, 0)
	c.claim(&op.owner, &limiter.Claim{Counter: op.ID, Rule: algorithm.Rule{Algorithm: algorithm.CalendarWindow, Billed: true}, Cost: op.last})
	c.record(op.owner, op.ID, 0, saved)
}

func (op *exchange[Row, P]) decode(r *reply) {
	stored := &reply{}
	op.At = r.number()
	stored.numbers, r.records = r.cut(r.records, r.number())
	for *op.version, *op.rows = stored.number(), nil; len(stored.numbers) > 0 && stored.err == nil; {
		var row Row
		for _, figure := range P(&row).Figures() {
			*figure = stored.number()
		}
		*op.rows = append(*op.rows, row)
	}
	op.Err = errors.Join(r.err, stored.err)
}

// restart resets counters in part. A ledger keeps what it has been charged, and a waiting room its other visitors.
type restart struct {
	errand
	claims []limiter.Claim
}

func (op *restart) encode(c *call) {
	c.start(opRestart, len(op.claims))
	for i := range op.claims {
		c.claim(&op.owner, &op.claims[i])
	}
}

func (op *restart) decode(*reply) {}
