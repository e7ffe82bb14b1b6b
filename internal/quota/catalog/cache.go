package catalog

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
	"unique"

	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/limiter"
)

// Cache holds every key and compiled plan. Checks read it without a lock. Refreshes take turns and
// each applies one snapshot, so an older load can never land on top of a newer one.
type Cache struct {
	db       *database.DB
	ceilings *ceiling.Guard
	logger   *slog.Logger
	// patience is how long a check with an unknown secret waits for the database.
	patience time.Duration

	secrets sync.Map // secretHash → *cachedSecret
	tenants sync.Map // tenant id → *cachedTenant
	offered sync.Map // a plan as JSON → *plan.Plan

	// turn is held for a refresh, and guards the maps and the list below. It is a channel so that waiting for it can be given up.
	turn     chan struct{}
	revision atomic.Int64
	plans    map[planName]*atomic.Pointer[planState]
	keys     map[string]*cachedKey
	owners   map[ownerName]*cachedOwner
	pending  []*pendingPlan
	// keysWithMeta are those whose meta must be merged again when their owner's changes.
	keysWithMeta map[*cachedOwner]map[*cachedKey]bool

	wake, wakeCompiler chan struct{}
	next               atomic.Pointer[round]
	loops              *background.Group
}

type secretHash [sha256.Size]byte

// cachedKey never changes; an edit replaces it.
type cachedKey struct {
	Account
	tenant *cachedTenant
	plan   *atomic.Pointer[planState]
	// owner is nil for a revoked key, so that it keeps no terms in memory.
	owner *cachedOwner
	// terms is nil for a plain key, and for a revoked one.
	terms  *keyTerms
	hashes []secretHash
}

// A revoked key stays, so that a client left running with it causes no queries.
func (k *cachedKey) revoked() bool { return k.owner == nil }

type cachedSecret struct {
	key    *cachedKey
	endsAt *time.Time
}

// OpenCache loads the whole catalog and keeps it fresh until Close. It passes tenants' own ceilings on to the guard.
func OpenCache(ctx context.Context, db *database.DB, ceilings *ceiling.Guard, patience time.Duration, logger *slog.Logger) (*Cache, error) {
	c := &Cache{
		db: db, ceilings: ceilings, logger: logger, patience: patience,
		plans: map[planName]*atomic.Pointer[planState]{}, keys: map[string]*cachedKey{}, owners: map[ownerName]*cachedOwner{},
		keysWithMeta: map[*cachedOwner]map[*cachedKey]bool{},
		turn:         make(chan struct{}, 1), wake: make(chan struct{}, 1), wakeCompiler: make(chan struct{}, 1), loops: background.NewGroup(),
	}
	c.revision.Store(neverLoaded)
	c.next.Store(newRound())
	if err := c.refresh(ctx); err != nil {
		return nil, err
	}
	c.loops.Go(c.poll)
	c.loops.Go(c.compilePending)
	return c, nil
}

// Close stops refreshing.
func (c *Cache) Close() error {
	c.loops.Stop()
	return nil
}

// apply adds before it removes, so a check running meanwhile sees the old key or the new, never none.
func (c *Cache) apply(u *update) {
	for id, terms := range u.tenants {
		c.putTenantTerms(id, terms)
	}
	c.putPlans(u.plans)
	for _, name := range u.gonePlans {
		delete(c.plans, name)
	}
	// Owners get their terms before any check can find a new key of theirs.
	for i := range u.keys {
		if key := &u.keys[i]; key.RevokedAt == nil {
			c.joinOwner(ownerName{key.TenantID, key.Owner})
		}
	}
	for name, terms := range u.terms {
		c.putTerms(name, terms)
	}
	for i := range u.keys {
		c.putKey(&u.keys[i], u.secrets[u.keys[i].ID])
	}
	for _, id := range u.goneKeys {
		c.drop(id)
	}
	c.revision.Store(u.revision)
}

func (c *Cache) putKey(row *Key, secrets []secretRow) {
	// Keys share the names of their plan, which spares memory and the collector with many thousands of them.
	name := unique.Make(planName{row.TenantID, row.Plan})
	tenantID := name.Value().TenantID
	key := &cachedKey{
		Account: Account{
			Holder:   Holder{TenantID: tenantID, KeyID: row.ID, Owner: row.Owner, PlanName: name.Value().Name},
			Counters: limiter.NewOwner(tenantID, row.Owner), ReportsLoad: row.ReportsLoad,
		},
		tenant: c.tenant(tenantID), plan: c.plans[name.Value()],
	}
	if row.RevokedAt == nil {
		key.owner = c.owners[ownerName{tenantID, row.Owner}]
		c.putKeyTerms(key, row)
	}
	for _, s := range secrets {
		var hash secretHash
		_, _ = hex.Decode(hash[:], []byte(s.Hash)) // written by addSecret
		key.hashes = append(key.hashes, hash)
		c.secrets.Store(hash, &cachedSecret{key: key, endsAt: s.EndsAt})
	}
	c.countKey(key, 1)
	c.drop(row.ID)
	c.keys[row.ID] = key
}

// drop removes a key that is gone or replaced, with those secrets that no successor has taken over.
func (c *Cache) drop(id string) {
	old := c.keys[id]
	if old == nil {
		return
	}
	delete(c.keys, id)
	c.countKey(old, -1)
	c.dropKeyTerms(old)
	if !old.revoked() {
		c.leaveOwner(ownerName{old.TenantID, old.Owner})
	}
	for _, hash := range old.hashes {
		if found, ok := c.secrets.Load(hash); ok && found.(*cachedSecret).key == old {
			c.secrets.Delete(hash)
		}
	}
}
