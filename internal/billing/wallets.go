package billing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// refundsOver is how long a grant stays in its wallet after its last use, so that refunds find it.
const refundsOver = algorithm.RefundGrace + 10*60*1_000_000

type walletKey struct{ TenantID, Owner, Rule string }

type walletRow struct {
	TenantID, Owner, Rule, Grants, Spent string
	LastSerial, Version                  int64
}

// wallet is a row that has been read.
type wallet struct {
	walletKey
	// grants have no Used, which is in spent, by serial.
	grants              []algorithm.Grant
	spent               map[int64]spending
	lastSerial, version int64
}

// spending is how much of a grant is used, and since when it has been so.
type spending struct{ Used, Since int64 }

// walletsOf leaves out those that have never had a grant.
func walletsOf(tx *gorm.DB, keys []walletKey) (map[walletKey]*wallet, error) {
	rows, err := database.Lookup[walletRow](tx, "wallets", keys)
	wallets := make(map[walletKey]*wallet, len(rows))
	for _, row := range rows {
		w := &wallet{walletKey: walletKey{row.TenantID, row.Owner, row.Rule}, lastSerial: row.LastSerial, version: row.Version}
		wallets[w.walletKey], err = w, errors.Join(err, json.Unmarshal([]byte(row.Grants), &w.grants), json.Unmarshal([]byte(row.Spent), &w.spent))
	}
	return wallets, err
}

func (w *wallet) row() walletRow {
	return walletRow{TenantID: w.TenantID, Owner: w.Owner, Rule: w.Rule, Grants: encode(w.grants), Spent: encode(w.spent), LastSerial: w.lastSerial, Version: w.version}
}

func (k walletKey) changed() change {
	id := limiter.NewOwner(k.TenantID, k.Owner).Wallet(k.Rule)
	return change{TenantID: k.TenantID, ID: id, Readings: 1, What: account{owner: k.Owner, rule: k.Rule, credits: true}}
}

func (w *wallet) toSync() *limiter.WalletSync {
	owner := limiter.NewOwner(w.TenantID, w.Owner)
	asked := &limiter.WalletSync{Sync: limiter.Sync{Owner: owner, ID: owner.Wallet(w.Rule)}, LastSerial: w.lastSerial}
	asked.Wallet.Version = w.version
	for _, grant := range w.grants {
		grant.Used = w.spent[grant.Serial].Used
		asked.Wallet.Grants = append(asked.Wallet.Grants, grant)
	}
	return asked
}

// take brings in the store's figures, and reports whether any has changed.
func (w *wallet) take(store *algorithm.Wallet, now int64) (changed bool) {
	spent := make(map[int64]spending, len(store.Grants))
	for _, grant := range store.Grants {
		if spent[grant.Serial] = w.spent[grant.Serial]; spent[grant.Serial].Used != grant.Used {
			spent[grant.Serial], changed = spending{grant.Used, now}, true
		}
	}
	w.spent, w.version = spent, store.Version
	return changed
}

// syncWallets adds to failed the changes that must be tried again.
func (s *Service) syncWallets(ctx context.Context, batch []change, failed map[[16]byte]bool) error {
	batch = slices.DeleteFunc(slices.Clone(batch), func(c change) bool { return !c.What.credits })
	if len(batch) == 0 {
		return nil
	}
	keys := make([]walletKey, len(batch))
	for i, c := range batch {
		keys[i] = walletKey{c.TenantID, c.What.owner, c.What.rule}
	}
	found, err := database.Query(ctx, s.db, func(db *gorm.DB) (map[walletKey]*wallet, error) { return walletsOf(db, keys) })
	if err != nil {
		return failAll(batch, failed, err)
	}
	unsynced, err := s.exchangeWallets(ctx, slices.Collect(maps.Values(found)))
	for i, key := range keys {
		if unsynced[key] {
			failed[batch[i].ID] = true
		}
	}
	return err
}

func (s *Service) exchangeWallets(ctx context.Context, wallets []*wallet) (failed map[walletKey]bool, err error) {
	syncs := make([]*limiter.WalletSync, len(wallets))
	for i, w := range wallets {
		syncs[i] = w.toSync()
	}
	s.config.Books.SyncWallets(ctx, syncs)
	var rows []walletRow
	failed = map[walletKey]bool{}
	for i, synced := range syncs {
		if w := wallets[i]; synced.Err != nil {
			failed[w.walletKey], err = true, synced.Err
		} else if w.take(&synced.Wallet, synced.At) {
			rows = append(rows, w.row())
		}
	}
	unwritten := s.writeSpent(ctx, rows)
	for i := 0; i < len(wallets) && unwritten != nil; i++ {
		failed[wallets[i].walletKey] = true
	}
	return failed, errors.Join(err, unwritten)
}

func (s *Service) writeSpent(ctx context.Context, rows []walletRow) error {
	if len(rows) == 0 {
		return nil
	}
	// Nodes lock rows in one order, so they cannot deadlock.
	slices.SortFunc(rows, func(a, b walletRow) int {
		return cmp.Or(strings.Compare(a.TenantID, b.TenantID), strings.Compare(a.Owner, b.Owner), strings.Compare(a.Rule, b.Rule))
	})
	return s.db.Write(ctx, func(tx *gorm.DB) error {
		kept, err := database.WithoutDeletedTenants(tx, rows, func(r walletRow) string { return r.TenantID })
		if err != nil || len(kept) == 0 {
			return err
		}
		return database.Insert(tx, "wallets", kept, database.Upsert("tenant_id, owner, rule", "excluded.version > wallets.version", "spent", "version"))
	})
}

// editWallet changes which grants a wallet has. The caller holds the tenant's lock on grants.
func editWallet(tx *gorm.DB, key walletKey, edit func(*wallet) error) error {
	found, err := walletsOf(tx, []walletKey{key})
	if err != nil {
		return err
	}
	w := cmp.Or(found[key], &wallet{walletKey: key})
	if err := edit(w); err != nil {
		return err
	}
	return database.Insert(tx, "wallets", []walletRow{w.row()}, database.Upsert("tenant_id, owner, rule", "", "grants", "last_serial"))
}

// retire takes out the grants that can no longer be spent or refunded, and leaves their last figures in their own rows.
func (w *wallet) retire(tx *gorm.DB, now int64) (err error) {
	w.grants = slices.DeleteFunc(w.grants, func(grant algorithm.Grant) bool {
		spent := w.spent[grant.Serial]
		if err != nil || spent.Since+refundsOver > now || spent.Used < grant.Amount && grant.Expires+refundsOver > now {
			return false
		}
		err = grantsOf(tx, w.TenantID).Where("serial = ?", grant.Serial).Update("used", spent.Used).Error
		return true
	})
	return err
}
