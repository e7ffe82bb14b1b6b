package client

import (
	"context"
	"encoding/json"
	"sync"
	"time"
)

const (
	returnInterval = 100 * time.Millisecond
	leasesPerCall  = 100
)

type leasesJSON struct {
	Take   []takeJSON   `json:"take,omitempty"`
	Return []returnJSON `json:"return,omitempty"`
}

type takeJSON struct {
	Check  json.RawMessage `json:"check"`
	Checks int64           `json:"checks"`
}

type returnJSON struct {
	Ticket string `json:"ticket"`
	Used   int64  `json:"used"`
}

type grantsJSON struct {
	Leases []grantJSON `json:"leases"`
}

type grantJSON struct {
	Ticket string `json:"ticket"`
	Checks int64  `json:"checks"`
	TTLMs  int64  `json:"ttl_ms"`
}

// leases allows hot checks from what the server has charged in advance. No check waits for it.
type leases struct {
	client *Client
	chore  *chore

	mu     sync.Mutex
	closed bool
	hot    map[identity]*hotCheck
}

func newLeases(c *Client) *leases {
	l := &leases{client: c, hot: map[identity]*hotCheck{}}
	l.chore = newChore(returnInterval, l.exchange)
	return l
}

// offer notes a decision that the server has marked as leasable.
func (l *leases) offer(id identity, decision *kept) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.hot[id]
	if l.closed || h == nil && len(l.hot) >= maxRemembered {
		return
	}
	if h == nil {
		h = &hotCheck{}
		l.hot[id] = h
		l.chore.schedule()
	}
	if h.offer, h.refreshed = decision, decision.came; h.count(decision.came) {
		l.chore.hurry()
	}
}

func (l *leases) spend(id identity, now time.Time) *kept {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.hot[id]
	if h == nil || !h.spend(now) {
		return nil
	}
	if h.count(now) {
		l.chore.hurry()
	}
	return h.offer
}

func (l *leases) exchange() (more bool) {
	byKey, more := l.collect()
	eachKey(l.client, byKey, func(c *Client, all leasesJSON) {
		for len(all.Take)+len(all.Return) > 0 {
			takes, returns := min(len(all.Take), leasesPerCall), min(len(all.Return), leasesPerCall)
			l.call(c, leasesJSON{all.Take[:takes], all.Return[:returns]})
			all = leasesJSON{all.Take[takes:], all.Return[returns:]}
		}
	})
	return more
}

func (l *leases) collect() (byKey map[string]leasesJSON, more bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	byKey, now := map[string]leasesJSON{}, time.Now()
	for id, h := range l.hot {
		call := byKey[id.key]
		call.Return = append(call.Return, h.shed(now, l.closed)...)
		if l.closed || h.cold(now) {
			delete(l.hot, id)
		} else if h.wanted > 0 {
			call.Take = append(call.Take, takeJSON{json.RawMessage(id.body), h.wanted})
		}
		if len(call.Take)+len(call.Return) > 0 {
			byKey[id.key] = call
		}
	}
	return byKey, len(l.hot) > 0
}

func (l *leases) call(c *Client, request leasesJSON) {
	sent, answer := time.Now(), grantsJSON{}
	r, err := c.post(context.Background(), "/v1/leases", request, maxBatchSize)
	if err == nil {
		err = r.decode(&answer)
	}
	if err != nil || len(answer.Leases) != len(request.Take) {
		answer.Leases = make([]grantJSON, len(request.Take))
	}
	for i, take := range request.Take {
		l.receive(identity{c.key, string(take.Check)}, answer.Leases[i], sent)
	}
	c.complain("headgate: leases were not taken or returned", err)
}

// receive finds the check still there: only collect removes one, and it takes turns with calls.
func (l *leases) receive(id identity, grant grantJSON, sent time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.hot[id]
	if h.wanted = 0; grant.Checks > 0 {
		h.held = append(h.held, lease{ticket: grant.Ticket, checks: grant.Checks, ends: sent.Add(milliseconds(grant.TTLMs))})
	} else {
		h.pausedUntil = time.Now().Add(leasePause)
	}
}

func (l *leases) close() {
	l.mu.Lock()
	l.closed = true
	l.mu.Unlock()
	l.chore.do()
}
