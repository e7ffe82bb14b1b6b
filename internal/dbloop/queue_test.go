package dbloop

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestAFailedBatchIsKeptAndHoldsBackLaterOnes(t *testing.T) {
	r := onSQLite(t)
	w := NewWriter(r.Env, Buffer{})
	require.True(t, w.Offer(30, []Batch{batch("c", 0), batch("b", 5), batch("a", 0)}))
	for range 5 {
		require.ErrorIs(t, w.Save(t.Context()), errRefused)
		assert.Equal(t, []string{"c"}, r.saved())
		assert.Equal(t, 20, w.QueuedBytes())
	}
	require.NoError(t, w.Save(t.Context()))
	assert.Equal(t, []string{"c", "b", "a"}, r.saved())
	assert.Zero(t, w.QueuedBytes())
	assert.Zero(t, w.Dropped())
}

func TestAnOfferIsTakenWholeOrNotAtAll(t *testing.T) {
	r := onSQLite(t)
	w := NewWriter(r.Env, Buffer{})
	assert.True(t, w.Offer(25, []Batch{batch("a", 0)}))
	assert.False(t, w.Offer(25, []Batch{batch("b", 0), batch("c", 0)}))
	assert.True(t, w.Offer(25, []Batch{batch("d", 0)}))
	require.NoError(t, w.Save(t.Context()))
	assert.Equal(t, []string{"a", "d"}, r.saved())
}

func TestABatchThatIsRefusedTooOftenIsDroppedAndCounted(t *testing.T) {
	r := onSQLite(t)
	w := NewWriter(r.Env, Buffer{MaxRefusals: 2})
	w.Offer(30, []Batch{batch("hopeless", 2), batch("unlucky", 1)})
	for _, dropped := range []uint64{0, 3, 3} {
		require.ErrorIs(t, w.Save(t.Context()), errRefused)
		assert.Equal(t, dropped, w.Dropped())
	}
	require.NoError(t, w.Save(t.Context()))
	assert.Equal(t, []string{"unlucky"}, r.saved())
}

func TestAnOutageTakesNothingNewDropsNothingAndIsLeftForTheDatabaseToLog(t *testing.T) {
	t.Parallel()
	proxy, proxiedURL := testserver.StartProxyFor(t, testserver.PostgresURL(t))
	r := newRig(t, dbtest.Postgres(t, proxiedURL))
	w, names := NewWriter(r.Env, Buffer{MaxRefusals: 1}), []string{"a", "b"}
	flush := func() error {
		return w.TakeAndSave(t.Context(), func() []Batch {
			next := batch(names[0], 0)
			names = names[1:]
			return []Batch{next}
		})
	}

	proxy.Cut()
	require.Eventually(t, func() bool { return !r.DB.Healthy() }, 45*time.Second, 20*time.Millisecond)
	for range 3 {
		err := flush()
		require.ErrorIs(t, err, database.ErrUnavailable)
		assert.False(t, r.Report(t.Context(), "saving", err))
	}
	assert.Equal(t, []string{"b"}, names)

	proxy.Restore()
	require.Eventually(t, func() bool { return flush() == nil }, 45*time.Second, 20*time.Millisecond)
	assert.Equal(t, []string{"a", "b"}, r.saved())
	assert.Zero(t, w.Dropped())
	assert.Empty(t, r.log.String())
}
