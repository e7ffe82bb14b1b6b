package catalog

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/testserver"
	"github.com/headgate-quota/headgate/internal/wire"
)

func TestMain(m *testing.M) { testserver.Main(m) }

// fixture has a store with its own cache, and the cache of another node.
type fixture struct {
	*testing.T
	db    *database.DB
	store *Store
	other *Cache
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	logger := slog.New(slog.DiscardHandler)
	db := dbtest.Postgres(t, testserver.PostgresURL(t))
	open := func() *Cache {
		guard := ceiling.NewGuard(ceiling.Amounts{ceiling.Plans: 10, ceiling.PlanBytes: 1 << 20, ceiling.Keys: 10_000, ceiling.TermsBytes: 1 << 20}, time.Now)
		cache, err := OpenCache(t.Context(), db, guard, time.Minute, logger)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, errors.Join(cache.Close(), guard.Close())) })
		return cache
	}
	f := &fixture{T: t, db: db, store: NewStore(db, open(), time.Now), other: open()}
	f.exec("INSERT INTO tenants (id, name, created_at) VALUES ('t', 'T', now())")
	require.NoError(t, putPlan(t.Context(), f.store, `{"rules": []}`))
	return f
}

func putPlan(ctx context.Context, store *Store, text string) error {
	var plan Plan
	err := wire.Decode([]byte(text), &plan)
	if err == nil {
		_, _, err = store.PutPlan(ctx, PlanWrite{Edit: editOf("p")}, &plan)
	}
	return err
}

func (f *fixture) exec(statement string) {
	require.NoError(f, f.db.Write(f.Context(), func(tx *gorm.DB) error { return tx.Exec(statement).Error }))
}

func (f *fixture) newKey() IssuedKey {
	var fields KeyFields
	require.NoError(f, wire.Decode([]byte(`{"name": "k", "plan": "p"}`), &fields))
	key, err := f.store.CreateKey(f.Context(), editOf(""), fields)
	require.NoError(f, err)
	return key
}

func (f *fixture) authenticate(text string) error {
	_, err := f.other.Authenticate(f.Context(), text, time.Now())
	return err
}

func TestKeysMadeAtOnceWorkAtOnceOnAnotherNode(t *testing.T) {
	f := newFixture(t)
	var making sync.WaitGroup
	for range 8 {
		making.Go(func() {
			for range 5 {
				assert.NoError(t, f.authenticate(f.newKey().Secret))
			}
		})
	}
	making.Wait()
}

func TestGuessedKeysShareRefreshes(t *testing.T) {
	f := newFixture(t)
	const guesses = 500
	var rounds sync.Map
	var distinct atomic.Int32
	var guessing sync.WaitGroup
	for range guesses {
		guessing.Go(func() {
			assert.Equal(t, fault.Unauthenticated, fault.KindOf(f.authenticate(secret.APIKey.New())))
			if _, seen := rounds.LoadOrStore(f.other.next.Load(), true); !seen {
				distinct.Add(1)
			}
		})
	}
	guessing.Wait()
	assert.Less(t, distinct.Load(), int32(guesses/5))
}

func TestCacheReloadsWhenTheChangesAreNotAllThere(t *testing.T) {
	for name, revision := range map[string]string{"far behind": "revision + 20000", "restored from a backup": "1"} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			kept, gone := f.newKey(), f.newKey()
			require.NoError(t, f.authenticate(gone.Secret))
			f.exec("WITH gone AS (DELETE FROM api_keys WHERE id = '" + gone.ID + "') UPDATE catalog_revision SET revision = " + revision)
			require.NoError(t, f.other.refresh(t.Context()))
			assert.NoError(t, f.authenticate(kept.Secret))
			assert.ErrorIs(t, f.authenticate(gone.Secret), errUnknownKey)
		})
	}
}

func TestUnreadablePlanLeavesTheLastOneInForce(t *testing.T) {
	f := newFixture(t)
	key := f.newKey()
	require.NoError(t, f.authenticate(key.Secret))
	require.NoError(t, f.store.edit(t.Context(), "t", func(e edit) error {
		return e.addVersion(&versionRow{TenantID: "t", Name: "p", Spec: `{"rules": [], "from_a_later_release": true}`})
	}))
	require.NoError(t, f.other.refresh(t.Context()))
	assert.NoError(t, f.authenticate(key.Secret))
}

// holdLoad starts a refresh of the other node's cache, and returns once that has its snapshot. It goes no further
// until finish. No cache may be polling, since GORM's callbacks have no lock.
func (f *fixture) holdLoad() (finish func()) {
	type heldKey struct{}
	begun, finished := make(chan struct{}), make(chan error, 1)
	held, release := context.WithCancel(f.Context())
	hold := sync.OnceFunc(func() {
		close(begun)
		<-held.Done()
	})
	require.NoError(f, f.db.Snapshot(f.Context(), time.Minute, func(tx *gorm.DB) error {
		return tx.Callback().Query().After("gorm:query").Register("hold", func(query *gorm.DB) {
			if query.Statement.Context.Value(heldKey{}) != nil && !query.DryRun {
				hold()
			}
		})
	}))
	go func() { finished <- f.other.refresh(context.WithValue(f.Context(), heldKey{}, true)) }()
	select {
	case <-begun:
	case err := <-finished:
		require.FailNow(f, "the load was not held", "%v", err)
	}
	return func() {
		release()
		require.NoError(f, <-finished)
	}
}

func TestLoadThatEndsAfterAnEditLeavesNothingStale(t *testing.T) {
	// headStart is the edit's chance to overtake the load, which it must not take. A busy machine can only make it pass.
	const headStart = 200 * time.Millisecond
	for name, c := range map[string]struct {
		edit func(ctx context.Context, store *Store, keyID string) error
		live func(Caller, error) bool
	}{
		"key": {
			func(ctx context.Context, store *Store, keyID string) error {
				return store.RevokeKey(ctx, editOf(keyID))
			},
			func(_ Caller, err error) bool { return err != nil && fault.KindOf(err) == fault.Unauthenticated },
		},
		"plan": {
			func(ctx context.Context, store *Store, _ string) error {
				return putPlan(ctx, store, `{"on_store_failure": "deny", "rules": []}`)
			},
			func(caller Caller, err error) bool { return err == nil && caller.Plan.OnStoreFailure() == limiter.Deny },
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			// A poll would mend a stale value.
			require.NoError(t, f.store.cache.Close())
			require.NoError(t, f.other.Close())
			require.NoError(t, putPlan(t.Context(), f.store, `{"on_store_failure": "allow", "rules": []}`))
			key := f.newKey()
			liveIn := func(cache *Cache) bool { return c.live(cache.Authenticate(t.Context(), key.Secret, time.Now())) }

			finishLoad := f.holdLoad()
			edited := make(chan struct{})
			go func() {
				defer close(edited)
				assert.NoError(t, c.edit(t.Context(), NewStore(f.db, f.other, time.Now), key.ID))
			}()
			assert.Eventually(t, func() bool {
				return f.store.cache.refresh(t.Context()) == nil && liveIn(f.store.cache)
			}, time.Minute, minRefreshGap, "the edit is committed")
			select {
			case <-edited:
			case <-time.After(headStart):
			}
			finishLoad()
			<-edited
			assert.True(t, liveIn(f.other))
		})
	}
}

func editOf(id string) wire.Edit { return wire.Edit{TenantID: "t", ID: id} }
