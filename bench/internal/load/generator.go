// Package load is a closed-loop HTTP load generator: each connection sends its next request when
// the last is answered. So its latencies are those at saturation, not those at a fixed rate.
package load

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// Verify judges one answer. It must not keep the body.
type Verify func(status int, body []byte) error

// Generator sends its requests in a cycle. Each run goes on where the last one stopped.
type Generator struct {
	Address  string
	Requests *Requests
	sent     atomic.Int64
}

// Result describes a run in which every answer was right.
type Result struct {
	Elapsed   time.Duration
	BodyBytes int
	// Latencies has one entry a request, in ascending order.
	Latencies []time.Duration
}

// Percentile returns the latency that the given percentage of the requests did not exceed.
func (r Result) Percentile(percent int) time.Duration {
	return r.Latencies[(len(r.Latencies)*percent+99)/100-1]
}

// Cycles returns how many times the first request has been sent.
func (g *Generator) Cycles() int {
	return (int(g.sent.Load()) + g.Requests.Len() - 1) / g.Requests.Len()
}

// RunFor sends requests for a duration, and at least one on each connection.
func (g *Generator) RunFor(ctx context.Context, duration time.Duration, connections int, verify Verify) (Result, error) {
	return g.run(ctx, connections, verify, func(elapsed time.Duration) bool { return elapsed < duration })
}

// RunCycle sends each request once.
func (g *Generator) RunCycle(ctx context.Context, connections int, verify Verify) (Result, error) {
	var begun atomic.Int64
	total := int64(g.Requests.Len())
	return g.run(ctx, connections, verify, func(time.Duration) bool { return begun.Add(1) <= total })
}

// SendFirst sends the first request out of turn, and returns the answer's body.
func (g *Generator) SendFirst() ([]byte, error) {
	c, err := dial(g.Address)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	_, body, err := c.exchange(g.Requests.at(0), time.Now())
	return body, err
}

func (g *Generator) run(ctx context.Context, connections int, verify Verify, more func(time.Duration) bool) (Result, error) {
	conns := make([]*conn, connections)
	for i := range conns {
		c, err := dial(g.Address)
		if err != nil {
			return Result{}, err
		}
		defer c.Close()
		conns[i] = c
	}
	parts := make([]Result, connections)
	group, ctx := errgroup.WithContext(ctx)
	start := time.Now()
	for i, c := range conns {
		group.Go(func() (err error) {
			parts[i], err = g.drive(ctx, c, start, verify, more)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Result{}, err
	}
	return merge(time.Since(start), parts), nil
}

func (g *Generator) drive(ctx context.Context, c *conn, start time.Time, verify Verify, more func(time.Duration) bool) (Result, error) {
	var result Result
	for elapsed := time.Duration(0); ctx.Err() == nil && more(elapsed); {
		request := g.Requests.at(int(g.sent.Add(1)-1) % g.Requests.Len())
		sentAt := time.Now()
		status, body, err := c.exchange(request, sentAt)
		if err != nil {
			return result, err
		}
		latency := time.Since(sentAt)
		if err := verify(status, body); err != nil {
			return result, fmt.Errorf("wrong answer: %w; got %d %.600s", err, status, body)
		}
		result.Latencies = append(result.Latencies, latency)
		result.BodyBytes += len(body)
		elapsed = sentAt.Sub(start) + latency
	}
	return result, ctx.Err()
}

func merge(elapsed time.Duration, parts []Result) Result {
	whole := Result{Elapsed: elapsed}
	for _, part := range parts {
		whole.BodyBytes += part.BodyBytes
		whole.Latencies = append(whole.Latencies, part.Latencies...)
	}
	slices.Sort(whole.Latencies)
	return whole
}
