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
		Dropped:    map[string]func() uint64{"usage": s.Usage.Dropped, "decision_log": s.DecisionLog.Dropped},
		Refused:    s.Ceilings.Refused,
		Deliveries: s.Delivery.Attempts,
	}
	if n.stream != nil {
		sources.Dropped["kafka"] = n.stream.Dropped
	}
	counted := metrics.New(sources, s.Now)
	n.listeners = append(n.listeners, counted)
	n.metricsAddress, err = n.serve(ctx, "METRICS_LISTEN", n.config.MetricsListen, counted.Handler())
	return err
}

// MetricsAddress is where Prometheus can scrape, if anywhere.
func (n *Node) MetricsAddress() string { return n.metricsAddress }
