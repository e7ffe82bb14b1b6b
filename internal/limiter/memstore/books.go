package memstore

import (
	"context"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// These are the twins of the operations in redisstore/script/books.lua.

// openBook also takes over a plain calendar counter, which is what the first release saved.
func (t *step) openBook(claim *limiter.Claim) counter {
	found := t.live(claim.Counter, algorithm.Ledger)
	book := algorithm.BookOf(found)
	if book == nil {
		book = &algorithm.Book{}
	}
	if book.Wallet = nil; claim.Rule.Credits {
		book.Wallet, _ = t.live(claim.Other, algorithm.WalletKind).(*algorithm.Wallet)
	}
	return counter{Counter: book, claim: claim, now: t.now, stored: found == algorithm.Saved(book)}
}

func (t *step) changeBook(claim *limiter.Claim, change func(*algorithm.Book)) {
	c := t.openBook(claim)
	book := c.Counter.(*algorithm.Book)
	if change(book); c.stored || len(book.Cycles) > 0 {
		t.save(c)
	}
}

// SyncBooks implements limiter.Books.
func (s *Store) SyncBooks(_ context.Context, syncs []*limiter.BookSync) {
	for _, asked := range syncs {
		t := s.begin(&asked.Owner, nil, asked.ID)
		t.changeBook(&limiter.Claim{Counter: asked.ID, Rule: algorithm.Rule{Billed: true}}, func(book *algorithm.Book) {
			book.Sync(t.now, &asked.Book, asked.Final)
			asked.At, asked.Book = t.now, algorithm.Book{Version: book.Version, Cycles: append([]algorithm.CycleUse(nil), book.Cycles...)}
		})
		t.end()
	}
}

// SyncWallets implements limiter.Books.
func (s *Store) SyncWallets(_ context.Context, syncs []*limiter.WalletSync) {
	for _, asked := range syncs {
		t := s.begin(&asked.Owner, nil, asked.ID)
		wallet, stored := t.live(asked.ID, algorithm.WalletKind).(*algorithm.Wallet)
		if !stored {
			wallet = &algorithm.Wallet{}
		}
		wallet.Sync(t.now, &asked.Wallet, asked.LastSerial)
		t.put(asked.ID, algorithm.WalletKind, wallet)
		t.changed()
		asked.At, asked.Wallet = t.now, algorithm.Wallet{Version: wallet.Version, Grants: append([]algorithm.Grant(nil), wallet.Grants...)}
		t.end()
	}
}
