package catalog

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/fault"
)

func TestATenantThatIsBeingDeletedGetsNothingNew(t *testing.T) {
	f := newFixture(t)
	f.newKey()
	require.NoError(t, f.store.Forget(t.Context(), "t"))
	assert.ErrorContains(t, putPlan(t.Context(), f.store, `{"rules": []}`), "being deleted")
	require.NoError(t, f.store.Forget(t.Context(), "t"), "a deletion that failed can be repeated")

	f.exec("DELETE FROM tenants")
	assert.Equal(t, fault.NotFound, fault.KindOf(putPlan(t.Context(), f.store, `{"rules": []}`)))
}
