package client

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

const policyHeader = "Ratelimit-Policy"

func limitHeaders(all http.Header) http.Header {
	header := http.Header{}
	for _, name := range []string{"Retry-After", "Ratelimit", policyHeader, "X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset"} {
		if value := all.Get(name); value != "" {
			header.Set(name, value)
		}
	}
	return header
}

// headers are those that the server sends, for a decision that had no response of its own.
func (d *verdict) headers(policy string, now time.Time) http.Header {
	header, window := make(http.Header, 6), seconds(d.Reset)
	// One array serves all values, because this is most of what a check without a request costs.
	values := make([]string, 0, 6)
	set := func(name, value string) {
		values = append(values, value)
		header[name] = values[len(values)-1 : len(values) : len(values)]
	}
	if d.RetryAfter > 0 {
		window = seconds(d.RetryAfter)
		set("Retry-After", window)
	} else if d.Reason == StoreUnavailable || d.Reason == HandoffFailed {
		set("Retry-After", "1")
	}
	if !d.hasLimit {
		return header
	}
	remaining := strconv.FormatInt(d.Remaining, 10)
	set("Ratelimit", `"`+d.Rule+`";a=`+remaining+";w="+window+";r="+remaining+";t="+window)
	set("X-Ratelimit-Limit", strconv.FormatInt(max(d.Limit, d.Remaining), 10))
	set("X-Ratelimit-Remaining", remaining)
	set("X-Ratelimit-Reset", seconds(time.Duration(now.UnixNano())+d.Reset))
	if policy != "" {
		set(policyHeader, policy)
	}
	return header
}

func seconds(d time.Duration) string {
	return strconv.FormatInt(int64((d+time.Second-1)/time.Second), 10)
}

const maxPolicies = 4096

// policies remembers RateLimit-Policy from checks that went alone, since a batch's decisions do not give a rule's period.
type policies struct {
	mu    sync.Mutex
	known map[policyID]string
}

type policyID struct {
	plan, rule string
	limit      int64
}

func (p *policies) learn(d *Decision) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.known == nil || len(p.known) >= maxPolicies {
		p.known = map[policyID]string{}
	}
	p.known[policyID{d.Plan, d.Rule, d.Limit}] = d.Header.Get(policyHeader)
}

func (p *policies) of(d *Decision) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.known[policyID{d.Plan, d.Rule, d.Limit}]
}
