package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headgate-quota/headgate/bench/internal/work"
	"github.com/headgate-quota/headgate/client"
)

// patience makes a stall show as latency, and not as a cheap decision of the client's own.
const patience = 30 * time.Second

func (e *entrant) usesClient() bool { return e.kind == goClient || e.kind == plainGoClient }

type countingTransport struct {
	http.Transport
	requests atomic.Int64
}

func (t *countingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	t.requests.Add(1)
	return t.Transport.RoundTrip(r)
}

// runClient makes a new client for each round, so a round includes taking the first leases and returning the last.
func (e *entrant) runClient(ctx context.Context, duration time.Duration) (round figures, checks float64, err error) {
	transport := &countingTransport{Transport: http.Transport{MaxIdleConnsPerHost: 2 * e.work.Connections}}
	options := []client.Option{client.WithTimeout(patience), client.WithTransport(transport)}
	if e.kind == plainGoClient {
		options = append(options, client.WithoutShortcuts())
	}
	headgate, err := client.New("http://"+e.node.Address, e.secrets[0], options...)
	if err != nil {
		return nil, 0, err
	}
	all := checksOf(e.work.Users)
	began, cpuBefore := time.Now(), ownCPU()
	times, err := e.callFor(ctx, duration, headgate, all)
	headgate.Close()
	took, cpu := time.Since(began), ownCPU()-cpuBefore
	sorted := slices.Concat(times...)
	if err != nil || len(sorted) == 0 {
		return nil, 0, cmp.Or(err, errors.New("no check was made"))
	}
	slices.Sort(sorted)
	checks = float64(len(sorted))
	return figures{
		checkRate: checks / took.Seconds(), p50: sorted[len(sorted)/2].Seconds() * 1e3, p99: sorted[len(sorted)*99/100].Seconds() * 1e3,
		clientCPU: cpu.Seconds() * 1e6 / checks, requests: float64(transport.requests.Load()) / checks,
	}, checks, nil
}

// callFor returns how long each check of each caller took.
func (e *entrant) callFor(ctx context.Context, duration time.Duration, headgate *client.Client, all []client.Check) ([][]time.Duration, error) {
	times, end := make([][]time.Duration, e.work.Connections), time.Now().Add(duration)
	callers, ctx := errgroup.WithContext(ctx)
	for caller := range times {
		callers.Go(func() error {
			for i, last := caller*len(all)/len(times), time.Now(); last.Before(end); i++ {
				if err := e.judge(headgate.Check(ctx, all[i%len(all)])); err != nil {
					return err
				}
				now := time.Now()
				times[caller], last = append(times[caller], now.Sub(last)), now
			}
			return nil
		})
	}
	return times, callers.Wait()
}

func (e *entrant) judge(d client.Decision, err error) error {
	if err := cmp.Or(err, d.Failure); err != nil {
		return err
	}
	// In a long flood, a bucket gains a token.
	if d.Degraded || d.Allowed == e.work.Flood && (!d.Allowed || e.refills() == 0) {
		return fmt.Errorf("a wrong decision: %+v", d)
	}
	return nil
}

func checksOf(users int) []client.Check {
	checks := make([]client.Check, users)
	for user := range checks {
		c := work.CheckOf(user)
		checks[user] = client.Check{User: c.User, IP: c.IP, Method: c.Method, Endpoint: c.Endpoint}
	}
	return checks
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for other arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
