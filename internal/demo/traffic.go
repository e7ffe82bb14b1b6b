package demo

import (
	"context"
	"math"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"
)

// visit is some checks that are sent one after the other.
type visit struct {
	checks []object
	// settlement, if set, ends the ticket of each allowed check.
	settlement object
}

// habit is one kind of visit, and how many there are in an average second.
type habit struct {
	rate  float64
	visit func() visit
}

type source struct {
	caller
	habit
}

// Run sends traffic until ctx ends.
func (d *Demo) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, s := range d.sources {
		running.Go(func() { s.run(ctx) })
	}
	for range saleCrowd {
		running.Go(func() { d.shop(ctx) })
	}
	running.Wait()
	client.CloseIdleConnections()
}

func (s source) run(ctx context.Context) {
	for ctx.Err() == nil {
		s.send(ctx, s.visit())
		pause(ctx, time.Duration(rand.ExpFloat64()/(s.rate*tide(time.Now()))*float64(time.Second)))
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// tide lets the rates swell and ebb around 1, so that the charts have a shape.
func tide(now time.Time) float64 {
	wave := func(period float64) float64 { return math.Sin(2 * math.Pi * float64(now.Unix()) / period) }
	return 1 + 0.3*wave(420) + 0.15*wave(67)
}

// send goes on after a failure: rejections are the point, and a visitor may well revoke a key.
func (s source) send(ctx context.Context, v visit) {
	for _, check := range v.checks {
		var decision struct{ Ticket string }
		err := s.call(ctx, http.MethodPost, "/v1/check", check, &decision)
		if err == nil && decision.Ticket != "" && v.settlement != nil {
			v.settlement["ticket"] = decision.Ticket
			_ = s.call(ctx, http.MethodPost, "/v1/settle", v.settlement, nil)
		}
	}
}
