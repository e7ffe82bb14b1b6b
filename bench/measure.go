package main

import (
	"context"
	"math"
	"time"

	"github.com/headgate-quota/headgate/bench/internal/load"
	"github.com/headgate-quota/headgate/bench/internal/work"
)

const (
	fillConnections = 64
	longestWarmUp   = time.Second
)

// measure runs a scenario and returns the figures of each contender by name.
func measure(ctx context.Context, s scenario, opts options) (map[string]figures, error) {
	var entrants []*entrant
	for _, c := range s.contenders {
		if opts.includes(c) {
			c.work = c.work.Shrink(opts.shrink)
			e := &entrant{contender: c}
			defer e.stop()
			entrants = append(entrants, e)
		}
	}
	if err := each(entrants, 0, func(e *entrant) error { return e.prepare(ctx, opts) }); err != nil {
		return nil, err
	}
	for round := range opts.rounds {
		// Each round starts with another contender, so that a drifting machine favours none.
		if err := each(entrants, round, func(e *entrant) error { return e.runRound(ctx, opts.duration) }); err != nil {
			return nil, err
		}
	}
	results := map[string]figures{}
	err := each(entrants, 0, func(e *entrant) (err error) {
		results[e.name], err = e.conclude(ctx)
		return err
	})
	return results, err
}

func each(entrants []*entrant, first int, step func(*entrant) error) error {
	for i := range entrants {
		e := entrants[(first+i)%len(entrants)]
		if err := step(e); err != nil {
			return e.explain(err)
		}
	}
	return nil
}

// prepare sends one check for every user, so that the rounds find all buckets in the store (and,
// in a flood, empty), and then warms the server up.
func (e *entrant) prepare(ctx context.Context, opts options) error {
	if err := e.start(ctx, opts); err != nil {
		return err
	}
	if e.kind != ginFloor {
		if _, err := e.generator.RunCycle(ctx, fillConnections, e.allowed); err != nil {
			return err
		}
	}
	_, err := e.runFor(ctx, min(opts.duration, longestWarmUp))
	return err
}

func (e *entrant) runFor(ctx context.Context, duration time.Duration) (load.Result, error) {
	verify := e.allowed
	if e.work.Flood {
		verify = e.rejected
	}
	return e.generator.RunFor(ctx, duration, e.work.Connections, verify)
}

// rejected also lets a check pass once the run is old enough for a bucket to have refilled.
func (e *entrant) rejected(status int, body []byte) error {
	err := work.Rejected(status, body)
	if err != nil && time.Since(e.started) >= work.Refill {
		return e.allowed(status, body)
	}
	return err
}

func (e *entrant) runRound(ctx context.Context, duration time.Duration) error {
	before, err := e.redisUsage(ctx)
	if err != nil {
		return err
	}
	result, err := e.runFor(ctx, duration)
	if err != nil {
		return err
	}
	after, err := e.redisUsage(ctx)
	if err != nil {
		return err
	}
	checks := float64(len(result.Latencies) * e.work.Batch)
	round := figures{
		checkRate:   checks / result.Elapsed.Seconds(),
		p50:         result.Percentile(50).Seconds() * 1e3,
		p99:         result.Percentile(99).Seconds() * 1e3,
		answerBytes: float64(result.BodyBytes) / checks,
	}
	if e.redis != nil {
		round[redisCPU] = (after.CPUSeconds - before.CPUSeconds) * 1e6 / checks
		round[scriptCalls] = (after.ScriptCalls - before.ScriptCalls) / checks
	}
	e.rounds = append(e.rounds, round)
	return nil
}

// conclude sums up the rounds, adds what the servers now hold, and audits the counters.
func (e *entrant) conclude(ctx context.Context) (figures, error) {
	// With fewer keys than this, Redis's own buffers outweigh them.
	const enoughKeys = 10_000
	summary := summarise(e.rounds)
	usage, err := e.redisUsage(ctx)
	if err != nil {
		return nil, err
	}
	if usage.Keys >= enoughKeys {
		summary[bucketBytes] = (usage.Bytes - e.emptyRedis.Bytes) / usage.Keys
	}
	if e.node != nil {
		if bytes := e.node.PeakMemory(); !math.IsNaN(bytes) {
			summary[peakMemory] = bytes / 1e6
		}
	}
	return summary, e.audit()
}

// audit applies wherever an answer's remainder is an exact count of the checks made.
func (e *entrant) audit() error {
	if e.kind == ginFloor || e.kind == envoyRatelimit || e.work.Flood || e.work.Leased {
		return nil
	}
	body, err := e.generator.SendFirst()
	if err != nil {
		return err
	}
	return e.work.Audit(body, e.generator.Cycles()+1, time.Since(e.started))
}
