package node

import (
	"context"

	"github.com/headgate-quota/headgate/internal/metrics"
)

func (n *Node) serveMetrics(ctx context.Context) (err error) {
	if n.config.MetricsListen == "" {
		return nil
	}
	s := &n.services
	sources := metrics.Sources{
		Counters:   s.Counters,
		Up:         map[string]func() bool{"database": s.DB.Healthy, "counters": s.Counters.Healthy},
		Dropped:    n.dropped(),
		Refused:    s.Ceilings.Refused,
		Deliveries: s.Delivery.Attempts,
	}
	counted := metrics.New(sources, s.Now)
	n.listeners = append(n.listeners, counted)
	n.metricsAddress, err = n.serve(ctx, "METRICS_LISTEN", n.config.MetricsListen, counted.Handler())
	return err
}

// dropped counts, by listener, the decisions that it could not keep.
func (n *Node) dropped() map[string]func() uint64 {
	counts := map[string]func() uint64{"usage": n.services.Usage.Dropped, "decision_log": n.services.DecisionLog.Dropped}
	if n.stream != nil {
		counts["kafka"] = n.stream.Dropped
	}
	return counts
}

// MetricsAddress is where Prometheus can scrape, if anywhere.
func (n *Node) MetricsAddress() string { return n.metricsAddress }
