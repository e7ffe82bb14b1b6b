package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/headgate-quota/headgate/internal/limiter"
)

// Sources are the figures that other packages keep for themselves, read at each scrape.
type Sources struct {
	Counters limiter.Store
	// Up and Dropped are by the name of a store, and of a listener.
	Up      map[string]func() bool
	Dropped map[string]func() uint64
	// Refused counts the calls that met a tenant's ceiling.
	Refused func() uint64
	// Deliveries is by result.
	Deliveries func() map[string]uint64
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("headgate_"+name, help, labels, nil)
}

var (
	storeUp     = describe("store_up", "1 if the store answered when last asked.", "store")
	storeErrors = describe("store_errors_total", "Calls that Redis did not answer.")
	batchSize   = describe("redis_batch_size", "Checks and other operations in one script call.")
	localHits   = describe("local_tier_hits_total", "Checks answered in process that would have gone to Redis.", "kind")
	entries     = describe("memory_counters", "Counters and tickets kept in process.")
	evictions   = describe("memory_evictions_total", "Counters and tickets dropped from the process for room.")
	refusals    = describe("ceiling_refusals_total", "Checks and simulations refused by a tenant's ceiling.")
	dropped     = describe("dropped_events_total", "Decisions that a listener could not keep.", "listener")
	deliveries  = describe("deliveries_total", "Tries at sending a notice, by result.", "result")
)

// Describe implements prometheus.Collector.
func (s Sources) Describe(to chan<- *prometheus.Desc) { prometheus.DescribeByCollect(s, to) }

// Collect implements prometheus.Collector.
func (s Sources) Collect(to chan<- prometheus.Metric) {
	count := func(what *prometheus.Desc, n uint64, labels ...string) {
		to <- prometheus.MustNewConstMetric(what, prometheus.CounterValue, float64(n), labels...)
	}
	stats := s.Counters.Stats()
	count(storeErrors, stats.Failures)
	count(localHits, stats.Repeated, "rejection")
	count(localHits, stats.Leased, "lease")
	count(refusals, s.Refused())
	count(evictions, stats.Evicted)
	to <- prometheus.MustNewConstMetric(entries, prometheus.GaugeValue, float64(stats.Entries))
	to <- batchSizes(&stats)
	for store, up := range s.Up {
		to <- prometheus.MustNewConstMetric(storeUp, prometheus.GaugeValue, map[bool]float64{true: 1}[up()], store)
	}
	for listener, n := range s.Dropped {
		count(dropped, n(), listener)
	}
	for result, n := range s.Deliveries() {
		count(deliveries, n, result)
	}
}

func batchSizes(stats *limiter.Stats) prometheus.Metric {
	var calls uint64
	upTo := map[float64]uint64{}
	for i, n := range stats.Calls {
		calls += n
		upTo[float64(int(1)<<i)] = calls
	}
	return prometheus.MustNewConstHistogram(batchSize, calls, float64(stats.Operations), upTo)
}
