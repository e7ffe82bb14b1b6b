package alerting

import (
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/tenant"
	"github.com/headgate-quota/headgate/internal/testserver"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/wire"
)

var quiet = slog.New(slog.DiscardHandler)

// withoutLoops is a service on PostgreSQL whose every step the test takes itself.
func withoutLoops(t *testing.T) *Service {
	t.Parallel()
	db := dbtest.Postgres(t, testserver.PostgresURL(t))
	return &Service{config: Config{Env: dbloop.Env{DB: db, Logger: quiet, Now: func() time.Time { return epoch }}}}
}

func usualAlert(t *testing.T, s *Service) (a *alertRow) {
	require.NoError(t, s.config.DB.Write(t.Context(), func(tx *gorm.DB) (err error) {
		require.NoError(t, tx.Create(&tenant.Tenant{ID: "ten", CreatedAt: epoch}).Error)
		a, err = s.insert(tx, "ten", usual)
		return err
	}))
	return a
}

func TestAnOutageBetweenTwoRoundsPutsOffResolving(t *testing.T) {
	s := withoutLoops(t)
	s.config.Usage = usage.Open(s.config.Env)
	defer s.config.Usage.Close()
	a := usualAlert(t, s)
	fire := func() {
		seen := observation{Reading: newReading(100, 20), at: epoch}
		require.NoError(t, s.commit(t.Context(), a, step(&usual, a.Status.V, seen), &evidence{at: epoch}))
	}
	fire()
	require.NoError(t, s.evaluateAll(t.Context(), []*alertRow{a}, time.Time{}))
	require.Equal(t, OK, a.Status.V.State, "an empty window resolves")

	fire()
	require.ErrorIs(t, s.config.DB.Read(t.Context(), func(db *gorm.DB) error {
		return db.Exec("SELECT pg_terminate_backend(pg_backend_pid())").Error
	}), database.ErrUnavailable)
	require.NoError(t, s.evaluateAll(t.Context(), []*alertRow{a}, time.Time{}))
	assert.Equal(t, Firing, a.Status.V.State)
}

func TestOfManyNodesThatMakeOneTransitionOneSucceeds(t *testing.T) {
	s := withoutLoops(t)
	read := usualAlert(t, s)
	seen := observation{Reading: newReading(100, 20), at: epoch}
	var nodes sync.WaitGroup
	for range 8 {
		own := *read
		nodes.Go(func() {
			assert.NoError(t, s.commit(t.Context(), &own, step(&usual, own.Status.V, seen), &evidence{at: epoch}))
		})
	}
	nodes.Wait()
	var incidents []string
	require.NoError(t, s.config.DB.Read(t.Context(), func(db *gorm.DB) error { return db.Table("incidents").Pluck("id", &incidents).Error }))
	require.Len(t, incidents, 1)
}

func TestOneNodeKeepsTheRoundsUntilItMissesOne(t *testing.T) {
	s := withoutLoops(t)
	first, second := &evaluator{s, turnTaker{counter: rounds}}, &evaluator{s, turnTaker{counter: rounds}}
	var turns []bool
	for _, node := range []*evaluator{first, second, first, second, second, first, second} {
		mine, err := node.turns.take(t.Context(), node.config.DB)
		require.NoError(t, err)
		turns = append(turns, mine)
	}
	assert.Equal(t, []bool{true, false, true, false, true, false, true}, turns)
}

func TestTenantsTakeTurnsAndShareTheirUsualWindow(t *testing.T) {
	alertOver := func(tenantID string, window time.Duration) *alertRow {
		a := &alertRow{TenantID: tenantID}
		a.Settings.V.Window = wire.Duration(window)
		return a
	}
	alerts := []*alertRow{alertOver("a", defaultWindow), alertOver("b", defaultWindow), alertOver("b", defaultWindow)}
	for n := range 50 {
		alerts = append(alerts, alertOver("greedy", day-time.Duration(n)*time.Minute))
	}
	groups := groupInTurns(alerts)
	require.Len(t, groups, 51)
	assert.ElementsMatch(t, []int{1, 3}, []int{len(groups[0].alerts), len(groups[1].alerts)})
	assert.Equal(t, 49, groups[50].turn)
}

func TestOneTenantsDamagedUsageSilencesNoOther(t *testing.T) {
	s := withoutLoops(t)
	s.config.Usage = usage.Open(s.config.Env)
	defer s.config.Usage.Close()
	a := usualAlert(t, s)
	require.NoError(t, s.commit(t.Context(), a, step(&usual, a.Status.V, observation{Reading: newReading(100, 20), at: epoch}), &evidence{at: epoch}))
	require.NoError(t, s.config.DB.Write(t.Context(), func(tx *gorm.DB) error {
		require.NoError(t, tx.Create(&tenant.Tenant{ID: "damaged", CreatedAt: epoch}).Error)
		return tx.Exec("INSERT INTO usage_blocks VALUES ('damaged', 2, 0, -1, ?, 'nonsense')", epoch.Unix()-2).Error
	}))
	assert.Error(t, s.evaluateAll(t.Context(), []*alertRow{a, {TenantID: "damaged", Settings: a.Settings}}, time.Time{}))
	assert.Equal(t, OK, a.Status.V.State)
}
