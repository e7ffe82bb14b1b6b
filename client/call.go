package client

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// Call is how a middleware tells [Gate.Serve] what became of a request. It is safe for concurrent use.
type Call struct {
	ctx     context.Context
	watched bool

	mu    sync.Mutex
	began time.Time
	// latency is 0 until the answer begins.
	latency                    time.Duration
	failed, abandoned, untimed bool
}

// Watched reports whether a breaker is waiting for the result. If none is, the other methods need not be called.
func (c *Call) Watched() bool { return c.watched }

// Answer says that the response has begun or ended. The first call sets the latency, so a long download is not slow.
// If the caller has hung up by then, nothing counts as a failure: the handler's error is most likely about that.
func (c *Call) Answer(failed bool) {
	if errors.Is(c.ctx.Err(), context.Canceled) {
		c.Abandon()
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopClock()
	c.failed = c.failed || failed && !c.abandoned
}

// Abandon is Answer for a request that its caller has given up.
func (c *Call) Abandon() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.abandoned = c.abandoned || c.latency == 0
	c.stopClock()
}

// Untimed leaves the latency out, for a request whose caller sets the pace.
func (c *Call) Untimed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.untimed = true
}

func (c *Call) stopClock() {
	if c.latency == 0 {
		c.latency = max(time.Since(c.began), 1)
	}
}

// report also says whether the request showed that the backend works or not.
func (c *Call) report() (report Report, conclusive bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	// A server of the first release refuses these fields, and has no breakers.
	if report.Failed = c.watched && c.failed; c.watched && !c.untimed {
		report.Latency = c.latency
	}
	return report, !c.abandoned
}

func (d *Decision) hasBreaker() bool {
	return slices.ContainsFunc(d.Rules, func(rule RuleDecision) bool { return rule.State != "" })
}

// giveUp ends the ticket of a request that never ran.
func (c *Client) giveUp(ctx context.Context, decision Decision, check *Check) {
	c.release(ctx, decision, Report{Amounts: check.refund(), Abandoned: decision.hasBreaker()})
}

// finish ends the ticket of a request that ran. One that was given up counts only if it was slow by then.
func (c *Client) finish(ctx context.Context, decision Decision, call *Call, used Amounts) {
	report, conclusive := call.report()
	report.Amounts, report.Abandoned = used, !conclusive && call.watched
	c.release(ctx, decision, report)
}
