package main

import "slices"

// metric is a column of the report.
type metric struct {
	title    string
	decimals int
}

var (
	checkRate    = metric{"checks/s", 0}
	rateSpread   = metric{"spread %", 0}
	p50          = metric{"p50 ms", 3}
	p99          = metric{"p99 ms", 3}
	serverCPU    = metric{"server µs/check", 1}
	redisCPU     = metric{"Redis µs/check", 1}
	wrkCPU       = metric{"wrk µs/check", 1}
	clientCPU    = metric{"client µs/check", 2}
	requests     = metric{"requests/check", 5}
	pastLimit    = metric{"past the limit", 0}
	instructions = metric{"Redis instructions/check", 0}
	scriptCalls  = metric{"scripts/check", 4}
	counterBytes = metric{"Redis B/counter", 0}
	peakMemory   = metric{"peak RSS MB", 0}
	answerBytes  = metric{"B/answer", 0}
	p99Growth    = metric{"p99 ÷ quiet", 1}
	spoilt       = metric{"degraded or refused", 0}
	hogRequests  = metric{"hog's requests", 0}
	hogRefusals  = metric{"of them refused", 0}

	metrics = []metric{
		checkRate, rateSpread, p50, p99, serverCPU, redisCPU, wrkCPU, clientCPU, requests, pastLimit,
		instructions, scriptCalls, counterBytes, peakMemory, answerBytes,
		p99Growth, spoilt, hogRequests, hogRefusals,
	}
)

// figures lacks the metrics that do not apply to a contender.
type figures map[metric]float64

// summarise takes the median of each metric, and adds how far the fastest round is from the slowest.
func summarise(rounds []figures) figures {
	summary := figures{}
	for m := range rounds[0] {
		summary[m] = median(sorted(rounds, m))
	}
	rates := sorted(rounds, checkRate)
	summary[rateSpread] = 100 * (rates[len(rates)-1] - rates[0]) / summary[checkRate]
	return summary
}

func sorted(rounds []figures, m metric) []float64 {
	values := make([]float64, len(rounds))
	for i, round := range rounds {
		values[i] = round[m]
	}
	slices.Sort(values)
	return values
}

func median(sorted []float64) float64 {
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
