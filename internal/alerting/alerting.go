// Package alerting watches usage, and tells a tenant when it crosses a line.
package alerting

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/background"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/usage"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
)

// Config sets up a Service.
type Config struct {
	DB          *database.DB
	Catalog     *catalog.Store
	Usage       *usage.Store
	DecisionLog *decisionlog.Store
	Delivery    *delivery.Service
	// MaxAlerts bounds the evaluation that one tenant can ask for.
	MaxAlerts int
	// PublicURL starts the links in notices. It has no final slash.
	PublicURL string
	Logger    *slog.Logger
	Now       func() time.Time
}

// Service keeps alerts and their incidents, and evaluates them until Close.
type Service struct {
	config  Config
	loops   *background.Group
	watcher *quotaWatcher
	// loading guards loadedEdits, and keeps an older load from replacing a newer one.
	loading     sync.Mutex
	loadedEdits int64
}

// Open loads the quota alerts and starts the loops.
func Open(ctx context.Context, config Config) (*Service, error) {
	s := &Service{config: config, watcher: newQuotaWatcher()}
	if err := s.loadQuotaAlerts(ctx); err != nil {
		return nil, err
	}
	s.loops = background.NewGroup()
	s.every(roundInterval, "evaluating alerts", (&roundKeeper{Service: s}).run)
	s.every(quotaInterval, "loading quota alerts", s.loadQuotaAlerts)
	s.every(quotaInterval, "recording quota alerts", s.recordCrossings)
	// An operator who shortens the retention restarts the node, and should not have to wait.
	s.loops.NowAndEvery(expiryInterval, func(ctx context.Context) { s.report(ctx, "expiring incidents", s.expire(ctx)) })
	return s, nil
}

// Listener must hear of every decision, for quota alerts to work.
func (s *Service) Listener() quota.Listener { return s.watcher }

// Close stops the loops, and records the quotas that this node has seen reached.
func (s *Service) Close() error {
	const patience = 5 * time.Second
	s.loops.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := s.recordCrossings(ctx); err != nil {
		s.config.Logger.Warn("some quota alerts must wait for their counters' next checks", "error", err)
	}
	return nil
}

func (s *Service) now() time.Time { return database.Time(s.config.Now()) }

func (s *Service) every(interval time.Duration, what string, work func(context.Context) error) {
	s.loops.Every(interval, func(ctx context.Context) { s.report(ctx, what, work(ctx)) })
}

// report is silent about an outage, which the database has logged once for all.
func (s *Service) report(ctx context.Context, what string, err error) {
	if err != nil && ctx.Err() == nil && s.config.DB.Healthy() {
		s.config.Logger.Error(what+" failed, and will be tried again", "error", err)
	}
}
