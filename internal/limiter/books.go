package limiter

import (
	"context"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// Books is the side of a Store through which its ledgers are copied to the database, and restored from it. Both are one
// step: the store takes what it has lost of the database's copy, and answers with the next copy. Any number of nodes
// may repeat it.
type Books interface {
	SyncBooks(ctx context.Context, syncs []*BookSync)
	SyncWallets(ctx context.Context, syncs []*WalletSync)
}

// Sync is what the two kinds of exchange share. A store fills in At or Err.
type Sync struct {
	Owner Owner
	ID    ID
	// At is the store's time, in Unix microseconds.
	At  int64
	Err error
}

// BookSync takes the database's copy of a book, and is given the store's in its place.
type BookSync struct {
	Sync
	Book algorithm.Book
	// Final is the end of the last cycle that the store need no longer keep.
	Final int64
}

// WalletSync is the same for a wallet.
type WalletSync struct {
	Sync
	Wallet algorithm.Wallet
	// LastSerial is the highest that the database has given to a grant of this wallet.
	LastSerial int64
}

// Wallet names the owner's wallet for the rules of one name.
func (o Owner) Wallet(rule string) ID { return o.ID("wallet", rule) }
