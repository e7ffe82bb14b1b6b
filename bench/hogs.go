package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/headgate-quota/headgate/bench/internal/server"
)

// hog is one of the most costly things that a tenant can do. prepare returns the request that it repeats.
type hog struct {
	name     string
	prepare  preparer
	callers  int
	embedded bool
	settings []string
}

type preparer func(context.Context, *busyTenant) (request func(context.Context), err error)

var hogs = []hog{
	{name: "captures", prepare: saving(func() string {
		return `{"deny": [{"endpoint": [` + list(200, `"/p%d/{id}"`) + `], "attrs": {"id": [` + list(10_000, `"%d"`) + `]}}]}`
	})},
	{name: "empty rules", prepare: saving(func() string { return `{"rules": [{}` + strings.Repeat(",{}", 1_300_000) + `]}` })},
	{name: "large plans", prepare: saving(wildcards)},
	{name: "wildcards", prepare: checking(wildcards, "/v1/check", func(int64) string { return `{"endpoint": "/none/x"}` })},
	{name: "simulations", prepare: simulating, callers: 8},
	{name: "long logs", prepare: searchingLogs},
	{name: "idempotency", prepare: checking(rules(64, `"limit": 1000000000, "period": "1s", "message": "`+strings.Repeat("m", 1024)+`"`),
		"/v1/check", func(n int64) string { return fmt.Sprintf(`{"idempotency_key": %d}`, n) })},
	{name: "quota flood", prepare: checking(quotas, "/v1/check/batch", newUsers), embedded: true, settings: []string{"HEADGATE_MAX_COUNTERS=200000"}},
	{name: "quota churn", prepare: checking(quotas, "/v1/check/batch", newUsers)},
	{name: "at the ceiling", prepare: checking(quotas, "/v1/check/batch", newUsers), settings: []string{"HEADGATE_TENANT_COUNTERS=1000"}},
	{name: "large owner", prepare: withManyKeys(func(ctx context.Context, t *busyTenant) {
		t.send(ctx, t.Token, http.MethodPut, "/v1/owners/large", fmt.Sprintf(`{"limits": {"r0": {"limit": %d}}}`, t.next.Add(1)))
	})},
	{name: "usage reports", callers: 8, prepare: withManyKeys(func(ctx context.Context, t *busyTenant) {
		t.send(ctx, t.Token, http.MethodGet, "/v1/usage/breakdown?by=key&from="+time.Now().AddDate(0, 0, -30).Format(time.DateOnly), "")
	})},
}

// busyTenant is the tenant that hogs. It takes any answer, since a refusal is one way to bound a cost.
type busyTenant struct {
	*server.Team
	shrink                  int
	next, answered, refused atomic.Int64
}

func (t *busyTenant) send(ctx context.Context, bearer, method, path, body string) {
	if status, err := t.Send(ctx, bearer, method, path, body, io.Discard); err == nil {
		if t.answered.Add(1); status >= http.StatusBadRequest {
			t.refused.Add(1)
		}
	}
}

func (t *busyTenant) keysOn(ctx context.Context, plan string, count int) ([]string, error) {
	if err := t.PutPlan(ctx, "p", plan); err != nil {
		return nil, err
	}
	return t.CreateKeys(ctx, "p", count, func(int) string { return "large" })
}

func saving(plan func() string) preparer {
	return func(_ context.Context, t *busyTenant) (func(context.Context), error) {
		body := plan()
		return func(ctx context.Context) {
			t.send(ctx, t.Token, http.MethodPut, fmt.Sprint("/v1/plans/p", t.next.Add(1)), body)
		}, nil
	}
}

func checking(plan func() string, path string, body func(n int64) string) preparer {
	return func(ctx context.Context, t *busyTenant) (func(context.Context), error) {
		keys, err := t.keysOn(ctx, plan(), 1)
		return func(ctx context.Context) { t.send(ctx, keys[0], http.MethodPost, path, body(t.next.Add(1))) }, err
	}
}

func simulating(_ context.Context, t *busyTenant) (func(context.Context), error) {
	body := `{"plan": ` + rules(64, `"by": ["user"], "limit": 5, "period": "1h"`)() + `, "checks": [` + list(10_000, `{"user": %d}`) + `]}`
	return func(ctx context.Context) { t.send(ctx, t.Token, http.MethodPost, "/v1/simulate", body) }, nil
}

// searchingLogs fills 64 logs with a check at a time, since those of one call would share an entry. One
// cost of 2 keeps the retry times from being found without a search.
func searchingLogs(ctx context.Context, t *busyTenant) (func(context.Context), error) {
	limit := 10_000 / t.shrink
	keys, err := t.keysOn(ctx, rules(64, fmt.Sprintf(`"algorithm": "sliding_log", "limit": %d, "period": "1h"`, limit))(), 1)
	check := func(ctx context.Context, cost int64) {
		t.send(ctx, keys[0], http.MethodPost, "/v1/check", fmt.Sprintf(`{"cost": %d}`, cost))
	}
	for i := 1; i < limit && err == nil; i++ {
		check(ctx, int64(max(3-i, 1)))
	}
	t.answered.Store(0)
	// The cost varies, or the node would repeat the rejection without asking Redis.
	return func(ctx context.Context) { check(ctx, 1+t.next.Add(37)%int64(limit/2)) }, err
}

// withManyKeys gives one owner 50,000 keys, each of which has been used.
func withManyKeys(request func(context.Context, *busyTenant)) preparer {
	return func(ctx context.Context, t *busyTenant) (func(context.Context), error) {
		keys, err := t.keysOn(ctx, quotas(), 50_000/t.shrink)
		for i := 0; i < len(keys) && err == nil; i++ {
			_, err = t.Send(ctx, keys[i], http.MethodPost, "/v1/check", `{"user": 1}`, io.Discard)
		}
		return func(ctx context.Context) { request(ctx, t) }, err
	}
}

var quotas = rules(1, `"by": ["user"], "algorithm": "calendar", "limit": 1000000, "period": "month"`)

func wildcards() string { return `{"deny": [{"endpoint": [` + list(250_000, `"/%d/*"`) + `]}]}` }

func rules(count int, fields string) func() string {
	return func() string { return `{"rules": [` + list(count, `{"name": "r%d", `+fields+`}`) + `]}` }
}

func newUsers(n int64) string {
	return `{"checks": [` + list(1000, fmt.Sprintf(`{"user": "%d-%%d"}`, n)) + `]}`
}

// list joins count items, each of which is the format with its number.
func list(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}
