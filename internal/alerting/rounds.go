package alerting

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

const (
	roundInterval = 2 * time.Second
	// These leave most of the database's connections to others.
	groupsAtOnce      = 2
	transitionsAtOnce = 2
	// turnsInEveryRound is how many of a tenant's groups are evaluated even in a round that has run out of time.
	turnsInEveryRound = 5
)

// windowTiers group alerts by the length of their window, and active tenants are looked up for each group.
// Otherwise one alert with a 24h window would have every tenant with a check in the last day evaluated in every round.
var windowTiers = []time.Duration{defaultWindow, time.Hour, day}

// evaluator evaluates all reject-rate alerts in rounds.
type evaluator struct {
	*Service
	turns turnTaker
}

func (k *evaluator) run(ctx context.Context) error {
	mine, err := k.turns.take(ctx, k.config.DB)
	if err != nil || !mine {
		return err
	}
	alerts, err := k.alertsToEvaluate(ctx)
	if err == nil {
		err = k.evaluateAll(ctx, alerts, time.Now().Add(roundInterval))
	}
	if err != nil {
		k.turns.skip() // in case another node can do better
	}
	return err
}

// turnTaker shares rounds among nodes. lastSeen is the shared count of rounds when this node last read it.
type turnTaker struct {
	counter
	lastSeen int64
}

func (k *turnTaker) skip() { k.lastSeen-- }

// take starts a round unless another node has started one since this node last looked. So one node
// usually does them all, and when it stops another takes over at its second look, whatever the clocks
// say. This only saves work: any number of nodes may evaluate at once.
func (k *turnTaker) take(ctx context.Context, db *database.DB) (mine bool, err error) {
	err = db.Write(ctx, func(tx *gorm.DB) (err error) {
		result := k.row(tx).Where("value = ?", k.lastSeen).Update("value", k.lastSeen+1)
		if mine = result.RowsAffected == 1; result.Error != nil {
			return result.Error
		}
		k.lastSeen, err = k.read(tx)
		return err
	})
	return mine, err
}

// evaluateAll stops at the deadline, once each tenant has had a few turns. So a tenant with a hundred slow alerts has
// only some of them evaluated in each round, and delays no other tenant's.
func (s *Service) evaluateAll(ctx context.Context, alerts []*alertRow, deadline time.Time) error {
	var evaluations errgroup.Group
	evaluations.SetLimit(groupsAtOnce)
	for _, group := range groupInTurns(alerts) {
		if group.turn >= turnsInEveryRound && time.Now().After(deadline) {
			break
		}
		evaluations.Go(func() error { return s.evaluate(ctx, group) })
	}
	return evaluations.Wait()
}

// alertsToEvaluate finds the alerts that are pending or firing, or may have checks in their window.
func (s *Service) alertsToEvaluate(ctx context.Context) ([]*alertRow, error) {
	found := alertSet{}
	if err := s.config.DB.Read(ctx, func(db *gorm.DB) error { return found.add(db.Where("open")) }); err != nil {
		return nil, err
	}
	var shorter time.Duration
	for _, tier := range windowTiers {
		if err := s.addActive(ctx, found, shorter, tier); err != nil {
			return nil, err
		}
		shorter = tier
	}
	return slices.Collect(maps.Values(found)), nil
}

func (s *Service) addActive(ctx context.Context, found alertSet, above, upTo time.Duration) error {
	inTier := func(db *gorm.DB) *gorm.DB {
		return db.Table("alerts").Where("window_ms > ? AND window_ms <= ?", above.Milliseconds(), upTo.Milliseconds())
	}
	var longestMs int64
	err := s.config.DB.Read(ctx, func(db *gorm.DB) error {
		return inTier(db).Select("COALESCE(MAX(window_ms), 0)").Scan(&longestMs).Error
	})
	if err != nil || longestMs == 0 {
		return err
	}
	active, err := s.config.Usage.ActiveTenants(ctx, s.now().Add(-time.Duration(longestMs)*time.Millisecond))
	if err != nil || len(active) == 0 {
		return err
	}
	return s.config.DB.Read(ctx, func(db *gorm.DB) error { return found.add(inTier(db).Where(database.AnyOf(db, "tenant_id", active))) })
}

type alertSet map[string]*alertRow

func (set alertSet) add(query *gorm.DB) error {
	var alerts []*alertRow
	err := query.Find(&alerts).Error
	for _, a := range alerts {
		set[a.ID] = a
	}
	return err
}
