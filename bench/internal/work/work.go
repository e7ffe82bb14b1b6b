// Package work defines the checks that the benchmark sends and the answers that it accepts.
package work

import (
	"fmt"
	"strings"
	"time"
)

const (
	// Plan is the name of the one plan.
	Plan = "bench"
	// Refill is the time in which a bucket gains a token. It is long so that a bucket that has been
	// used stays in the store: one that refilled at once would expire, and cost nothing.
	Refill = 5 * time.Minute

	endpoints = 50
)

// Rule is a rule of the plan. By is the field of a check that it counts by, or empty for one counter.
type Rule struct{ Name, Algorithm, By string }

// Mixed is the plan that users write: a rate for each user, a cap for each address, and a monthly quota.
var Mixed = []Rule{{"per-user", "token_bucket", "user"}, {"per-ip", "fixed_window", "ip"}, {"monthly", "calendar", ""}}

// ThreeOf returns rules of one algorithm by user, address and endpoint.
func ThreeOf(algorithm string) []Rule {
	return []Rule{{"per-user", algorithm, "user"}, {"per-ip", algorithm, "ip"}, {"per-endpoint", algorithm, "endpoint"}}
}

// Work is a kind of traffic. Every user has an address of their own, one endpoint and one API key.
type Work struct {
	Rules                    []Rule
	Users, Keys, Connections int
	// Batch is the number of checks in a request. With 1 the batch route is not used.
	Batch int
	// Flood has buckets hold one token, so that all but a user's first check is rejected.
	// No two users may then share an endpoint.
	Flood               bool
	Leased, ForwardAuth bool
}

// Capacity is how many checks a counter lets through. Outside a flood, no run uses it up.
func (w Work) Capacity(rule Rule) int {
	switch {
	case w.Flood:
		return 1
	case rule.By == "":
		return 1_000_000_000
	}
	return 5_000_000
}

// Shrink divides the users and keys, leaving enough for one request.
func (w Work) Shrink(factor int) Work {
	w.Users, w.Keys = max(w.Users/factor, w.Batch), max(w.Keys/factor, 1)
	return w
}

// Owner names the owner of a key. All names are equally long, and so are the answers that carry them.
func Owner(key int) string { return fmt.Sprintf("owner-%06d", key) }

// Check is the body of a check.
type Check struct {
	User     string `json:"user"`
	IP       string `json:"ip"`
	Method   string `json:"method"`
	Endpoint string `json:"endpoint"`
}

// CheckOf is the one check that a user makes.
func CheckOf(user int) Check {
	return Check{
		User: fmt.Sprintf("user-%d", user), IP: fmt.Sprintf("10.%d.%d.%d", byte(user>>16), byte(user>>8), byte(user)),
		Method: "GET", Endpoint: fmt.Sprintf("/api/resource-%d", user%endpoints),
	}
}

// Subject returns the value that the rule counts this check under.
func (c Check) Subject(rule Rule) string {
	switch rule.By {
	case "user":
		return c.User
	case "ip":
		return c.IP
	case "endpoint":
		return c.Endpoint
	}
	return "all"
}

// Request builds one of the Users ÷ Batch requests that together make a check for each user.
func (w Work) Request(index int, secret string) string {
	if w.ForwardAuth {
		c := CheckOf(index)
		return fmt.Sprintf("GET /v1/forward-auth HTTP/1.1\r\nHost: bench\r\nX-Headgate-Key: %s\r\nX-Headgate-User: %s\r\n"+
			"X-Forwarded-For: %s\r\nX-Forwarded-Method: %s\r\nX-Forwarded-Uri: %s\r\n\r\n", secret, c.User, c.IP, c.Method, c.Endpoint)
	}
	checks := make([]string, w.Batch)
	for i := range checks {
		c := CheckOf(index*w.Batch + i)
		checks[i] = fmt.Sprintf(`{"user":%q,"ip":%q,"method":%q,"endpoint":%q}`, c.User, c.IP, c.Method, c.Endpoint)
	}
	if w.Batch == 1 {
		return post("/v1/check", secret, checks[0])
	}
	return post("/v1/check/batch", secret, `{"checks":[`+strings.Join(checks, ",")+`]}`)
}

// EnvoyRequest builds a user's check for Envoy's ratelimit service, with the descriptors of envoy-ratelimit.yaml.
func (w Work) EnvoyRequest(user int, secret string) string {
	var descriptors []string
	for _, rule := range w.Rules {
		descriptors = append(descriptors, fmt.Sprintf(`{"entries":[{"key":%q,"value":%q}]}`, rule.Name, CheckOf(user).Subject(rule)))
	}
	return post("/json", secret, `{"domain":"headgate-bench","descriptors":[`+strings.Join(descriptors, ",")+`]}`)
}

func post(path, secret, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer %s\r\n"+
		"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", path, secret, len(body), body)
}
