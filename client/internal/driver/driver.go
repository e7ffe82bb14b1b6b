package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/client"
)

type driver struct {
	*client.Client
	failures *atomic.Int64
}

func (d *driver) run(c *command) (any, error) {
	ctx := context.Background()
	switch c.Op {
	case "open":
		return nil, d.open(c)
	case "check":
		return describe(d.Check(ctx, c.Check))
	case "wait":
		return describe(d.Wait(ctx, c.Check))
	case "record":
		return d.Record(ctx, c.Check)
	case "quota":
		return d.Quota(ctx, client.Subject{User: c.Check.User, IP: c.Check.IP, Method: c.Check.Method, Endpoint: c.Check.Endpoint})
	case "batch":
		return d.batch(ctx, c.Checks)
	case "concurrently":
		return d.concurrently(ctx, c.Checks), nil
	case "settle":
		return d.Report(ctx, c.Ticket, client.Report{Amounts: c.Amounts, Failed: c.Failed})
	case "renew":
		decision, err := d.Grow(ctx, c.Ticket, c.Amounts)
		return decision.Allowed, err
	case "reserve":
		return d.reserve(ctx, c)
	case "failures":
		return d.failures.Load(), nil
	case "close":
		d.Close()
		return nil, nil
	case "frameworks":
		return slices.Sorted(maps.Keys(frameworks)), nil
	case "serve":
		return serve(frameworks[c.Framework](d.Client, c.OwnKeys))
	}
	return nil, fmt.Errorf("there is no op %q", c.Op)
}

func (d *driver) open(c *command) (err error) {
	failures := new(atomic.Int64)
	options := []client.Option{client.OnFailure(func(error) { failures.Add(1) }), client.WithLogger(slog.New(slog.DiscardHandler))}
	if c.Tenant != "" {
		options = append(options, client.WithTenant(c.Tenant))
	}
	if c.TimeoutMs > 0 {
		options = append(options, client.WithTimeout(time.Duration(c.TimeoutMs)*time.Millisecond))
	}
	switch c.OnFailure {
	case "deny":
		options = append(options, client.FailClosed())
	case "local":
		options = append(options, client.FailLocal(c.Local.Limit, time.Duration(c.Local.PeriodMs)*time.Millisecond))
	}
	d.failures = failures
	d.Client, err = client.New(c.URL, c.Key, options...)
	return err
}

func (d *driver) batch(ctx context.Context, checks []client.Check) (answers []object, err error) {
	results, err := d.Batch(ctx, checks)
	for _, result := range results {
		answers = append(answers, answer(describe(result.Decision, result.Err)))
	}
	return answers, err
}

func (d *driver) concurrently(ctx context.Context, checks []client.Check) []object {
	answers := make([]object, len(checks))
	var callers sync.WaitGroup
	for i, check := range checks {
		callers.Go(func() { answers[i] = answer(describe(d.Check(ctx, check))) })
	}
	callers.Wait()
	return answers
}

var errThrown = errors.New("the work failed")

func (d *driver) reserve(ctx context.Context, c *command) (decisionJSON, error) {
	decision, err := describe(d.Reserved(ctx, c.Check, func(r *client.Reservation) error {
		time.Sleep(time.Duration(c.SleepMs) * time.Millisecond)
		if r.Used = c.Amounts; c.Throw {
			return errThrown
		}
		return nil
	}))
	if decision.Thrown = errors.Is(err, errThrown); decision.Thrown {
		return decision, nil
	}
	return decision, err
}
