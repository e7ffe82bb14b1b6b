// Package alerting tells a tenant when too many checks are rejected, a quota is nearly used, or a breaker opens.
package alerting

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
)

// Config sets up a Service.
type Config struct {
	dbloop.Env
	Counters    limiter.Store
	Catalog     *catalog.Store
	Usage       *usage.Store
	DecisionLog *decisionlog.Store
	Delivery    *delivery.Service
	// Ceilings bound the evaluation that one tenant can ask for.
	Ceilings *ceiling.Guard
	// PublicURL starts the links in notices. It has no final slash.
	PublicURL string
}

// Service keeps alerts and their incidents, and evaluates them until Close.
type Service struct {
	config   Config
	writer   *dbloop.Writer
	watcher  *quotaWatcher
	breakers *breakerWatcher
	// loading guards loadedEdits, and keeps an older load from replacing a newer one.
	loading     sync.Mutex
	loadedEdits int64
}

// Open loads the quota and breaker alerts and starts the loops.
func Open(ctx context.Context, config Config) (*Service, error) {
	s := &Service{config: config, watcher: newQuotaWatcher(config.DB), breakers: newBreakerWatcher()}
	if err := s.loadQuotaAlerts(ctx); err != nil {
		return nil, err
	}
	s.writer = dbloop.NewWriter(config.Env, dbloop.Buffer{What: "incidents of quota and breaker alerts", Interval: quotaInterval, Flush: s.recordSightings})
	s.writer.Start()
	s.writer.Every(roundInterval, "evaluating alerts", (&evaluator{s, turnTaker{counter: rounds}}).run)
	s.writer.Every(roundInterval, "evaluating breaker alerts", (&breakerReviewer{s, turnTaker{counter: breakerRounds}}).run)
	s.writer.Every(quotaInterval, "loading quota alerts", s.loadQuotaAlerts)
	// An operator who shortens the retention restarts the node, and should not have to wait.
	s.writer.NowAndEvery(expiryInterval, "expiring incidents", s.expire)
	return s, nil
}

// Listeners must hear of every decision, for quota and breaker alerts to work.
func (s *Service) Listeners() []quota.Listener { return []quota.Listener{s.watcher, s.breakers} }

func (s *Service) recordSightings(ctx context.Context) error {
	return errors.Join(s.recordCrossings(ctx), s.recordOpenings(ctx))
}

// Close stops the loops, and records the quotas that this node has seen reached.
func (s *Service) Close() error { return s.writer.Close() }

func (s *Service) now() time.Time { return database.Time(s.config.Now()) }
