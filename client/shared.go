package client

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// callsAtOnce is two, so that the server has work while the client reads an answer.
	callsAtOnce = 2
	// A shared call that reaches either size leaves at once.
	maxSharedChecks = 256
	maxSharedBytes  = maxBatchSize / 2
	// aloneInterval is how often a check goes alone however busy its key is, which keeps policies up to date.
	aloneInterval = 100 * time.Millisecond
)

// sharing puts the checks that are made while calls are in flight into one batch. Keys never share a call.
type sharing struct {
	policies policies

	mu    sync.Mutex
	lanes map[string]*lane
}

// lane exists only while its key has a call in flight.
type lane struct {
	calls, bytes int
	lastAlone    time.Time
	waiting      []*passenger
}

// passenger is a check that waits for a shared call.
type passenger struct {
	check  Check
	body   json.RawMessage
	answer chan delivery
	// claimed is set by the caller when it gives up or by the call when it answers, whichever is first.
	claimed atomic.Bool
}

type delivery struct {
	verdict
	err error
}

func (s *sharing) ask(ctx context.Context, c *Client, check *Check, body json.RawMessage) (verdict, error) {
	if p := s.board(c, check, body); p != nil {
		return p.await(ctx, c.timeout)
	}
	defer s.callEnded(c)
	decision, err := c.askAlone(ctx, body)
	if decision.hasLimit {
		s.policies.learn(&decision.Decision)
	}
	return decision, err
}

// board returns nil if the check is to go alone.
func (s *sharing) board(c *Client, check *Check, body json.RawMessage) *passenger {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.lanes[c.key]
	if l == nil {
		l = &lane{}
		s.lanes[c.key] = l
	}
	if now := time.Now(); l.calls < callsAtOnce || now.Sub(l.lastAlone) > aloneInterval {
		l.calls, l.lastAlone = l.calls+1, now
		return nil
	}
	p := &passenger{check: *check, body: body, answer: make(chan delivery, 1)}
	l.waiting, l.bytes = append(l.waiting, p), l.bytes+len(body)
	if len(l.waiting) >= maxSharedChecks || l.bytes >= maxSharedBytes {
		s.depart(c, l)
	}
	return p
}

func (s *sharing) callEnded(c *Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	l := s.lanes[c.key]
	if l.calls--; len(l.waiting) > 0 {
		s.depart(c, l)
	} else if l.calls == 0 {
		delete(s.lanes, c.key)
	}
}

func (s *sharing) depart(c *Client, l *lane) {
	passengers := l.waiting
	l.calls, l.waiting, l.bytes = l.calls+1, nil, 0
	go func() {
		defer s.callEnded(c)
		s.carry(c, slices.DeleteFunc(passengers, func(p *passenger) bool { return p.claimed.Load() }))
	}()
}

// carry has a context of its own, so that one caller who gives up does not end the call for the others.
func (s *sharing) carry(c *Client, passengers []*passenger) {
	if len(passengers) == 0 {
		return
	}
	bodies := make([]json.RawMessage, len(passengers))
	for i, p := range passengers {
		bodies[i] = p.body
	}
	entries, err := c.askBatch(context.Background(), bodies)
	now := time.Now()
	for i, p := range passengers {
		var result delivery
		if result.verdict, result.err = entryAt(i, entries, err); result.err == nil {
			result.Header = result.headers(s.policies.of(&result.Decision), now)
		}
		p.deliver(c, result)
	}
}

func (p *passenger) deliver(c *Client, result delivery) {
	if p.claimed.CompareAndSwap(false, true) {
		p.answer <- result
	} else if result.Ticket != "" && p.check.IdempotencyKey == "" {
		// Nobody else will hear of this ticket. With an idempotency key, a retry would.
		go c.giveUp(context.Background(), result.Decision, &p.check)
	}
}

func (p *passenger) await(ctx context.Context, timeout time.Duration) (verdict, error) {
	timer := time.NewTimer(timeout)
	defer timer.Stop()
	var err error
	select {
	case result := <-p.answer:
		return result.verdict, result.err
	case <-ctx.Done():
		err = ctx.Err()
	case <-timer.C:
		err = noAnswer{context.DeadlineExceeded}
	}
	if p.claimed.CompareAndSwap(false, true) {
		return verdict{}, err
	}
	result := <-p.answer
	return result.verdict, result.err
}
