// Package node wires Headgate's parts into one running server.
package node

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/httpapi"
	"github.com/headgate-quota/headgate/internal/kafka"
	"github.com/headgate-quota/headgate/internal/limiter/local"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
	"github.com/headgate-quota/headgate/internal/limiter/redisstore"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// keyLookupSlack is added to the Redis timeout for a check that has to ask the database for its key.
const keyLookupSlack = 20 * time.Millisecond

// Config sets up a Node.
type Config struct {
	Settings
	Version string
	Logger  *slog.Logger
	// Now replaces every clock, Redis's included, for replaying timelines.
	Now func() time.Time
	// HashMemoryKiB lets tests make password hashes cheap. Zero is the safe default, and no setting changes it.
	HashMemoryKiB uint32
	// Speedup makes the loops of usage and alerting run so many times as often, for tests that wait on them.
	Speedup int
}

// Node is one running Headgate.
type Node struct {
	config         Config
	services       httpapi.Services
	address        string
	metricsAddress string
	grpcAddress    string
	failed         chan error
	// Earlier steps of Start fill these in for later ones.
	listeners []quota.Listener
	onSignUp  func(tx *gorm.DB, tenantID string) error
	stream    *kafka.Stream
	courier   quota.Courier
	// Either memory is set, or redis and fallback.
	memory   *memstore.Store
	redis    *redisstore.Store
	fallback *local.Fallback
	// closers run last to first.
	closers []func() error
}

// Start opens the stores, migrates, and serves until Close. An error names the setting behind it.
func Start(ctx context.Context, config Config) (*Node, error) {
	n := &Node{config: config, failed: make(chan error, 1), services: httpapi.Services{Version: config.Version, Logger: config.Logger, Now: config.Now}}
	if config.Now == nil {
		n.services.Now = time.Now
	}
	if err := config.validate(); err != nil {
		return nil, err
	}
	for _, step := range []func(context.Context) error{
		n.lockDataDir, n.openDatabase, n.openCounters, n.openCeilings, n.openCatalog,
		n.openUsage, n.openDecisionLog, n.openBans, n.openPreview, n.openDelivery, n.openBilling, n.openCheckpoints, n.openAlerting, n.openKafka, n.serveMetrics,
		n.openQuota, n.openTenants, n.serveAPI, n.publishURL, n.serveEnvoy,
	} {
		if err := step(ctx); err != nil {
			return nil, errors.Join(err, n.Close())
		}
	}
	return n, nil
}

func (n *Node) openCatalog(ctx context.Context) (err error) {
	s := &n.services
	if s.Keys, err = catalog.OpenCache(ctx, s.DB, s.Ceilings, n.config.RedisTimeout+keyLookupSlack, s.Logger); err != nil {
		return err
	}
	n.onClose(s.Keys.Close)
	s.Catalog = catalog.NewStore(s.DB, s.Keys, s.Now)
	return nil
}

func (n *Node) openQuota(context.Context) error {
	n.services.Quota = quota.NewService(n.services.Counters, n.services.Ceilings, n.services.Now, n.listeners...)
	n.services.Quota.HandOffThrough(n.handoffs())
	n.onClose(n.services.Quota.Close)
	return nil
}

func (n *Node) onClose(closer func() error) { n.closers = append(n.closers, closer) }

// Address is where the API listens.
func (n *Node) Address() string { return n.address }

// Failed delivers the error of a listener that has stopped by itself.
func (n *Node) Failed() <-chan error { return n.failed }

// Close finishes the requests under way, then releases everything. A second call does nothing.
func (n *Node) Close() error {
	var failures []error
	for _, closer := range slices.Backward(n.closers) {
		failures = append(failures, closer())
	}
	n.closers = nil
	return errors.Join(failures...)
}
