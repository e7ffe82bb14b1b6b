package catalog

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

const largeOwnerKeys = 2*keysPerEdit + 1

// withOwner gives the owner "acme" the keys k1, k2 and so on. No cache polls, so the test sees each update.
func withOwner(t *testing.T, keys int) *fixture {
	f := newFixture(t)
	require.NoError(t, f.other.Close())
	f.exec(fmt.Sprintf(`INSERT INTO api_keys (id, tenant_id, name, plan, owner, hint, reports_load, created_at)
		SELECT 'k' || n, 't', 'k', 'p', 'acme', '', false, now() FROM generate_series(1, %d) AS n`, keys))
	f.editAsFirstRelease("SELECT 1")
	require.NoError(t, f.other.refresh(t.Context()))
	return f
}

// editAsFirstRelease runs a statement, and then names each of acme's keys as changed.
func (f *fixture) editAsFirstRelease(statement string) {
	f.exec(statement + `; UPDATE catalog_revision SET revision = revision + 1;
		INSERT INTO catalog_changes SELECT revision, tenant_id, 'key', id FROM api_keys, catalog_revision WHERE owner = 'acme'`)
}

func (f *fixture) putOwner(text string) {
	var owner Owner
	require.NoError(f, wire.Decode([]byte(text), &owner))
	_, err := f.store.PutOwner(f.Context(), editOf("acme"), &owner)
	require.NoError(f, err)
}

func (f *fixture) callerOf(keyID string) Caller {
	caller, err := f.other.CallerOf(f.Context(), "t", keyID)
	require.NoError(f, err)
	return caller
}

func (f *fixture) number(query string, values ...any) int64 {
	number, err := database.Query(f.Context(), f.db, func(db *gorm.DB) (number int64, err error) {
		err = db.Raw(query, values...).Scan(&number).Error
		return number, err
	})
	require.NoError(f, err)
	return number
}

func (f *fixture) largestEditAfter(revision int64) int64 {
	return f.number("SELECT COUNT(*) FROM catalog_changes WHERE revision > ? GROUP BY revision ORDER BY 1 DESC LIMIT 1", revision)
}

func TestTermsAreHeldOnceForEachOwner(t *testing.T) {
	for _, keys := range []int{2, largeOwnerKeys} {
		t.Run(fmt.Sprint(keys), func(t *testing.T) {
			f := withOwner(t, keys)
			f.putOwner(`{"anchor_day": 7}`)
			assert.EqualValues(t, 7, *f.callerOf("k1").Terms.AnchorDay)
			assert.Same(t, f.callerOf("k1").Terms, f.callerOf("k2").Terms)

			started, err := OpenCache(t.Context(), f.db, f.other.ceilings, time.Minute, f.other.logger)
			require.NoError(t, err)
			require.NoError(t, started.Close())
			assert.Same(t, started.keys["k1"].owner, started.keys["k2"].owner)
			assert.EqualValues(t, 7, *started.keys["k1"].owner.terms.Load().AnchorDay)

			require.NoError(t, f.store.DeleteOwner(t.Context(), editOf("acme")))
			assert.Nil(t, f.callerOf("k2").Terms)
		})
	}
}

func TestALargeOwnersDealLoadsNoKeyButReachesTheFirstRelease(t *testing.T) {
	f := withOwner(t, largeOwnerKeys)
	before := f.other.revision.Load()
	f.putOwner(`{"plan": "p", "anchor_day": 7}`)
	f.putOwner(`{"plan": "p", "anchor_day": 8}`)
	require.NoError(t, f.store.pruneChanges(t.Context(), f.store.cache.revision.Load()))

	u, err := f.other.fetch(t.Context())
	require.NoError(t, err)
	assert.Empty(t, u.keys)
	assert.Len(t, u.terms, 1)
	assert.Greater(t, u.revision-before, int64(2*10_000), "the first release loads everything once it is over 10,000 revisions behind")
}

func TestEditsByTheFirstReleaseAreSeen(t *testing.T) {
	f := withOwner(t, largeOwnerKeys)
	f.editAsFirstRelease(`INSERT INTO owners VALUES ('t', 'acme', '', '{"anchor_day": 7}', now())`)
	assert.EqualValues(t, 7, *f.callerOf("k1").Terms.AnchorDay)
	f.editAsFirstRelease("DELETE FROM owners")
	assert.Nil(t, f.callerOf("k1").Terms)

	// Its pruning takes the changes from just before a leap for old ones.
	require.NoError(t, f.store.RevokeKey(t.Context(), editOf("k1")))
	f.putOwner(`{"anchor_day": 8}`)
	f.exec("DELETE FROM catalog_changes WHERE revision <= (SELECT revision - 10000 FROM catalog_revision)")
	assert.EqualValues(t, 8, *f.callerOf("k2").Terms.AnchorDay)
	assert.True(t, f.other.keys["k1"].revoked())
}

func TestManyKeysAreMovedAndForgottenInShortEdits(t *testing.T) {
	f := withOwner(t, largeOwnerKeys)
	_, _, err := f.store.PutPlan(t.Context(), PlanWrite{Edit: editOf("gold")}, &Plan{Spec: f.specOf("p")})
	require.NoError(t, err)
	before := f.store.cache.revision.Load()

	f.putOwner(`{"plan": "gold"}`)
	assert.EqualValues(t, largeOwnerKeys, f.number("SELECT COUNT(*) FROM api_keys WHERE plan = 'gold'"))
	require.NoError(t, f.other.refresh(t.Context()))
	for _, key := range f.other.keys {
		require.Equal(t, "gold", key.PlanName)
	}

	require.NoError(t, f.store.Forget(t.Context(), "t"))
	require.NoError(t, f.other.refresh(t.Context()))
	assert.Empty(t, f.other.keys)
	assert.Empty(t, f.other.owners)
	assert.Empty(t, f.other.plans)
	assert.EqualValues(t, keysPerEdit, f.largestEditAfter(before))
}

func (f *fixture) specOf(name string) plan.Spec {
	found, err := f.store.Plan(f.Context(), "t", name)
	require.NoError(f, err)
	return found.Spec
}

func TestOldChangesArePruned(t *testing.T) {
	f := newFixture(t)
	const last = 3 * keptRevisions / 2
	f.exec(fmt.Sprintf(`INSERT INTO catalog_changes SELECT n, 't', 'plan', 'p' FROM generate_series(2, %d) AS n;
		UPDATE catalog_revision SET revision = %[1]d`, last-1))
	f.newKey()
	assert.InDelta(t, last-keptRevisions, f.number("SELECT MIN(revision) FROM catalog_changes"), 1)
}

func TestRevokedKeysKeepNoTermsInMemory(t *testing.T) {
	f := withOwner(t, 2)
	f.putOwner(`{"anchor_day": 7}`)
	require.NoError(t, f.store.RevokeKey(t.Context(), editOf("k1")))
	assert.EqualValues(t, 7, *f.callerOf("k1").Terms.AnchorDay, "its owner still has a key")

	require.NoError(t, f.store.RevokeKey(t.Context(), editOf("k2")))
	assert.Nil(t, f.callerOf("k2").Terms)
	assert.Empty(t, f.other.owners)
}

func TestAMoveEndsOnlyIfTheOwnerIsGivenAnotherPlan(t *testing.T) {
	f := withOwner(t, largeOwnerKeys)
	_, _, err := f.store.PutPlan(t.Context(), PlanWrite{Edit: editOf("gold")}, &Plan{Spec: f.specOf("p")})
	require.NoError(t, err)
	movedAfter := func(laterSave string) int64 {
		f.putOwner(laterSave)
		require.NoError(t, f.store.moveLargeOwner(t.Context(), &ownerRow{TenantID: "t", Name: "acme", Plan: "gold"}))
		return f.number("SELECT COUNT(*) FROM api_keys WHERE plan = 'gold'")
	}
	assert.Zero(t, movedAfter(`{"plan": "p"}`))
	assert.EqualValues(t, largeOwnerKeys, movedAfter(`{"anchor_day": 7}`))
}
