package catalog

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
)

func largePlan(onStoreFailure string) string {
	users := make([]string, compiledInRefresh/200+1)
	for i := range users {
		users[i] = fmt.Sprintf(`"%0200d"`, i)
	}
	return `{"on_store_failure": "` + onStoreFailure + `", "deny": [{"user": [` + strings.Join(users, ",") + `]}], "rules": []}`
}

func (f *fixture) policyIn(cache *Cache, key IssuedKey) limiter.FailurePolicy {
	caller, err := cache.Authenticate(f.Context(), key.Secret, time.Now())
	require.NoError(f, err)
	return caller.Plan.OnStoreFailure()
}

func TestALargePlanHoldsUpNoOtherEdit(t *testing.T) {
	f := newFixture(t)
	kept, revoked := f.newKey(), f.newKey()
	require.NoError(t, f.other.Close(), "the test compiles in the other node's place")
	require.NoError(t, f.other.refresh(t.Context()))
	before := f.policyIn(f.other, kept)

	require.NoError(t, putPlan(t.Context(), f.store, largePlan("deny")))
	assert.Equal(t, limiter.Deny, f.policyIn(f.store.cache, kept), "it is live where it was saved")
	require.NoError(t, f.store.RevokeKey(t.Context(), editOf(revoked.ID)))
	require.NoError(t, f.other.refresh(t.Context()))
	assert.ErrorContains(t, f.authenticate(revoked.Secret), "revoked")
	assert.Equal(t, before, f.policyIn(f.other, kept))
	f.other.compileNext(t.Context())
	assert.Equal(t, limiter.Deny, f.policyIn(f.other, kept))

	for _, text := range []string{largePlan("local"), `{"on_store_failure": "allow", "rules": []}`} {
		require.NoError(t, putPlan(t.Context(), f.store, text))
		require.NoError(t, f.other.refresh(t.Context()))
	}
	f.other.compileNext(t.Context())
	assert.Equal(t, limiter.Allow, f.policyIn(f.other, kept), "a later version is not overwritten")
}

func TestAKeyOnANewLargePlanWorksAtOnceOnAnotherNode(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.store.DeletePlan(t.Context(), PlanWrite{Edit: editOf("p")}))
	require.NoError(t, f.other.refresh(t.Context()))
	require.NoError(t, putPlan(t.Context(), f.store, largePlan("deny")))
	assert.Equal(t, limiter.Deny, f.policyIn(f.other, f.newKey()))
}

func TestAPlanThatIsSavedFasterThanItCompilesStillChanges(t *testing.T) {
	f := newFixture(t)
	key := f.newKey()
	require.NoError(t, f.other.Close(), "the test compiles in the other node's place")
	save := func(text string) {
		require.NoError(t, putPlan(t.Context(), f.store, text))
		require.NoError(t, f.other.refresh(t.Context()))
	}
	finish := func(p *pendingPlan) { f.other.install(p, f.other.compile(p.name, p.spec)) }

	save(largePlan("deny"))
	overtaken := f.other.pending[0]
	save(largePlan("local"))
	finish(overtaken)
	assert.Equal(t, limiter.Deny, f.policyIn(f.other, key))

	overtaken = f.other.pending[0]
	save(`{"on_store_failure": "allow", "rules": []}`)
	save(largePlan("deny"))
	finish(overtaken)
	assert.Equal(t, limiter.Allow, f.policyIn(f.other, key), "it never goes back")
}
