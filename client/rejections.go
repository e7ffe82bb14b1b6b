package client

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	longestRepeat       = time.Second
	reportInterval      = 500 * time.Millisecond
	rejectionsPerReport = 250
)

type rejectionsJSON struct {
	Rejections []repeatsJSON `json:"rejections"`
}

type repeatsJSON struct {
	Check  json.RawMessage `json:"check"`
	Rule   string          `json:"rule,omitzero"`
	Reason Reason          `json:"reason"`
	Count  int64           `json:"count"`
}

// rejections refuses a check again for as long as the server said it may, and tells the server how often it did.
type rejections struct {
	client *Client
	chore  *chore

	mu         sync.Mutex
	closed     bool
	known      map[identity]*kept
	unreported map[repeated]int64
}

type repeated struct {
	identity
	rule   string
	reason Reason
}

func newRejections(c *Client) *rejections {
	r := &rejections{client: c, known: map[identity]*kept{}, unreported: map[repeated]int64{}}
	r.chore = newChore(reportInterval, r.report)
	return r
}

func (k *kept) repeatable(now time.Time) bool {
	return now.Sub(k.asked) < min(k.decision.repeatFor, longestRepeat)
}

func (r *rejections) remember(id identity, rejection *kept) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed && (len(r.known) < maxRemembered || r.known[id] != nil) {
		r.known[id] = rejection
		r.chore.schedule()
	}
}

func (r *rejections) repeat(id identity, now time.Time) *kept {
	r.mu.Lock()
	defer r.mu.Unlock()
	rejection := r.known[id]
	if rejection == nil || !rejection.repeatable(now) || len(r.unreported) > maxRemembered {
		return nil
	}
	r.unreported[repeated{id, rejection.decision.Rule, rejection.decision.Reason}]++
	return rejection
}

// report never sends a count again, since the server may have added it already.
func (r *rejections) report() (more bool) {
	byKey, more := r.collect()
	eachKey(r.client, byKey, func(c *Client, all []repeatsJSON) {
		for some := range slices.Chunk(all, rejectionsPerReport) {
			answer, err := c.post(context.Background(), "/v1/rejections", rejectionsJSON{some}, maxBatchSize)
			if err == nil && answer.status/100 != 2 {
				err = answer.failure()
			}
			c.complain("headgate: rejections were not reported", err)
		}
	})
	return more
}

func (r *rejections) collect() (byKey map[string][]repeatsJSON, more bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	byKey, now := map[string][]repeatsJSON{}, time.Now()
	for of, count := range r.unreported {
		byKey[of.key] = append(byKey[of.key], repeatsJSON{json.RawMessage(of.body), of.rule, of.reason, count})
	}
	clear(r.unreported)
	maps.DeleteFunc(r.known, func(_ identity, rejection *kept) bool { return !rejection.repeatable(now) })
	return byKey, len(r.known) > 0
}

func (r *rejections) close() {
	r.mu.Lock()
	r.closed = true
	clear(r.known)
	r.mu.Unlock()
	r.chore.do()
}
