package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/headgate-quota/headgate/bench/internal/load"
	"github.com/headgate-quota/headgate/bench/internal/work"
)

const fillConnections = 64

// measure runs a scenario and returns the figures of each contender by name.
func measure(ctx context.Context, s scenario, opts options) (map[string]figures, error) {
	if s.run != nil {
		return s.run(ctx, opts)
	}
	var entrants []*entrant
	for _, c := range s.contenders {
		if opts.includes(c) {
			c.work = c.work.Shrink(opts.shrink)
			e := &entrant{contender: c}
			defer e.stop()
			entrants = append(entrants, e)
		}
	}
	results := map[string]figures{}
	if s.contenders[0].kind == headgateOnCallgrind {
		return results, each(entrants, 0, func(e *entrant) (err error) {
			results[e.name], err = e.countInstructions(ctx, opts)
			return err
		})
	}
	if err := runRounds(ctx, entrants, opts); err != nil {
		return nil, err
	}
	return results, each(entrants, 0, func(e *entrant) (err error) {
		results[e.name], err = e.conclude(ctx)
		return err
	})
}

func runRounds(ctx context.Context, entrants []*entrant, opts options) error {
	err := each(entrants, 0, func(e *entrant) (err error) {
		if err = e.prepare(ctx, opts); err == nil {
			_, _, err = e.runLoad(ctx, time.Second) // to warm the server up
		}
		return err
	})
	// Each round starts with another contender, so that a drifting machine favours none.
	for round := 0; round < opts.rounds && err == nil; round++ {
		err = each(entrants, round, func(e *entrant) error { return e.runRound(ctx, opts.duration) })
	}
	return err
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

// prepare sends one check for every user, so that the rounds find all counters in the store (and,
// in a flood, used up).
func (e *entrant) prepare(ctx context.Context, opts options) error {
	if err := e.start(ctx, opts); err != nil || e.kind == ginFloor {
		return err
	}
	return e.generator.Send(ctx, e.generator.Count, fillConnections, e.allowed)
}

// refills is how many tokens a bucket can have gained since the start.
func (e *entrant) refills() int { return int(time.Since(e.started) / work.Refill) }

// runLoad returns what the caller's side has measured, and the number of checks.
func (e *entrant) runLoad(ctx context.Context, duration time.Duration) (round figures, checks float64, err error) {
	if e.usesClient() {
		return e.runClient(ctx, duration)
	}
	result, err := e.runWrk(ctx, duration)
	checks = float64(result.Answered * e.work.Batch)
	return figures{
		checkRate: checks / result.Seconds, p50: result.P50, p99: result.P99,
		wrkCPU: result.CPUSeconds * 1e6 / checks, answerBytes: result.Bytes / checks,
	}, checks, err
}

// runWrk judges the statuses, which is all that wrk sees of the answers.
func (e *entrant) runWrk(ctx context.Context, duration time.Duration) (load.Result, error) {
	result, err := e.generator.Measure(ctx, duration, e.work.Connections)
	wrong := result.Refused
	if e.work.Flood {
		wrong = result.Answered - result.Refused - e.refills()*e.work.Users
	}
	if err == nil && wrong > 0 {
		err = fmt.Errorf("%d of %d answers had the wrong status", wrong, result.Answered)
	}
	return result, err
}

// verifySome reads the answers to a few requests on each connection, under the same load as a round's.
func (e *entrant) verifySome(ctx context.Context) error {
	return e.generator.Send(ctx, 4*e.work.Connections, e.work.Connections, func(status int, body []byte) error {
		if e.work.Flood && (e.refills() == 0 || e.allowed(status, body) != nil) {
			return work.Rejected(status, body)
		}
		return e.allowed(status, body)
	})
}

func (e *entrant) runRound(ctx context.Context, duration time.Duration) error {
	before, err := e.usage(ctx)
	if err != nil {
		return err
	}
	round, checks, err := e.runLoad(ctx, duration)
	if err != nil {
		return err
	}
	after, err := e.usage(ctx)
	if err != nil {
		return err
	}
	if e.node != nil {
		round[serverCPU] = (after.nodeCPUSeconds - before.nodeCPUSeconds) * 1e6 / checks
	}
	if e.redis != nil {
		round[redisCPU] = (after.redis.CPUSeconds - before.redis.CPUSeconds) * 1e6 / checks
		round[scriptCalls] = (after.redis.ScriptCalls - before.redis.ScriptCalls) / checks
	}
	e.rounds = append(e.rounds, round)
	return e.verifySome(ctx)
}

// conclude sums up the rounds, adds what the servers now hold, and audits the counters.
func (e *entrant) conclude(ctx context.Context) (figures, error) {
	// With fewer keys than this, Redis's own buffers outweigh them.
	const enoughKeys = 10_000
	summary := summarise(e.rounds)
	now, err := e.usage(ctx)
	if err != nil {
		return nil, err
	}
	if now.redis.Keys >= enoughKeys {
		summary[counterBytes] = (now.redis.Bytes - e.emptyRedis.redis.Bytes) / now.redis.Keys
	}
	if e.node != nil {
		summary[peakMemory] = e.node.PeakMemory() / 1e6
	}
	if e.kind == goClient && e.work.Leased {
		if summary[pastLimit], err = raceToTheLimit(ctx, e.node.Address); err != nil {
			return nil, err
		}
	}
	maps.DeleteFunc(summary, func(_ metric, value float64) bool { return math.IsNaN(value) })
	return summary, e.audit(ctx)
}

// audit applies wherever an answer's remainder is an exact count of the checks made.
func (e *entrant) audit(ctx context.Context) error {
	if e.kind == ginFloor || e.kind == envoyRatelimit || e.usesClient() || e.work.Flood || e.work.Leased {
		return nil
	}
	least, most := e.generator.TimesSentFirst()
	return e.generator.SendFirst(ctx, func(_ int, body []byte) error {
		return e.work.Audit(body, least+1-e.refills(), most+1) // this check is charged too
	})
}

// countInstructions needs no rounds, since a busy machine hardly changes a count.
func (e *entrant) countInstructions(ctx context.Context, opts options) (figures, error) {
	const checks = 2400
	if err := e.prepare(ctx, opts); err != nil {
		return nil, err
	}
	count, err := e.redis.CountInstructions(ctx, func() error { return e.generator.Send(ctx, checks/e.work.Batch, 1, e.allowed) })
	return figures{instructions: count / checks}, errors.Join(err, e.audit(ctx))
}
