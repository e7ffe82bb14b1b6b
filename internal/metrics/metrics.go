// Package metrics describes a node to Prometheus. Every label has a fixed set of values, so no tenant
// can add a series.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/headgate-quota/headgate/internal/quota"
)

// Metrics is a quota.Listener that counts decisions, and the handler that reports them.
type Metrics struct {
	registry  *prometheus.Registry
	now       func() time.Time
	decisions map[quota.Reason]prometheus.Counter
	degraded  prometheus.Counter
	latency   prometheus.Histogram
}

// New takes the clock that checks are timed by.
func New(sources Sources, now func() time.Time) *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry(), now: now, decisions: map[quota.Reason]prometheus.Counter{}}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), sources)
	auto := promauto.With(m.registry)
	results := auto.NewCounterVec(prometheus.CounterOpts{Name: "headgate_decisions_total", Help: "Checks decided, by result."}, []string{"result"})
	m.decisions[""] = results.WithLabelValues("allowed")
	for _, reason := range quota.Reasons {
		m.decisions[reason] = results.WithLabelValues(string(reason))
	}
	m.degraded = auto.NewCounter(prometheus.CounterOpts{Name: "headgate_degraded_decisions_total", Help: "Checks decided without the counter store."})
	m.latency = auto.NewHistogram(prometheus.HistogramOpts{
		Name: "headgate_check_duration_seconds", Help: "Time from a parsed check to its decision.",
		Buckets: []float64{.00005, .0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .15, .5},
	})
	return m
}

// Handler serves /metrics.
func (m *Metrics) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return routes
}

// Decided implements quota.Listener.
func (m *Metrics) Decided(outcome *quota.Outcome) {
	m.decisions[outcome.Decision.Reason].Add(float64(outcome.Checks()))
	if !outcome.Reported {
		m.latency.Observe(m.now().Sub(outcome.At).Seconds())
	}
	if outcome.Decision.Degraded {
		m.degraded.Inc()
	}
}

// Spent implements quota.LeaseListener.
func (m *Metrics) Spent(outcome *quota.Outcome) { m.Decided(outcome) }

// Settled implements quota.Listener.
func (*Metrics) Settled(*quota.Adjustment) {}
