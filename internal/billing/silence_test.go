package billing

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database/dbtest"
)

func TestASilentNodeIsSweptForFiveTimesAndThenForgotten(t *testing.T) {
	db := dbtest.SQLite(t)
	node := func(id string) *Service {
		return &Service{db: db, peers: peers{self: id}}
	}
	require.NoError(t, node("silent").beat(t.Context()))
	live, other := node("live"), node("other")
	var sweptAt []int64
	for range 1400 {
		for _, s := range []*Service{live, other} {
			if require.NoError(t, s.beat(t.Context())); s.sweeper.due.Swap(false) {
				sweptAt = append(sweptAt, s.peers.beats)
			}
		}
	}
	assert.InDeltaSlice(t, []int64{5, 21, 86, 342, 1367}, sweptAt, 3)
	assert.Len(t, sweptAt, 5, "the two live nodes share the sweeps")
	var left []string
	require.NoError(t, db.Read(t.Context(), func(db *gorm.DB) error { return db.Table("billing_nodes").Order("id").Pluck("id", &left).Error }))
	assert.Equal(t, []string{"live", "other"}, left)
}
