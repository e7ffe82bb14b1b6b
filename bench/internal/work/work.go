// Package work defines the checks that the benchmark sends and the answers that it accepts.
package work

import (
	"fmt"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/bench/internal/load"
)

// Subjects are the fields of a check. Each has a token bucket of its own.
var Subjects = []string{"user", "ip", "endpoint"}

const (
	// Plan is the name of the one plan.
	Plan = "bench"
	// Refill is the time in which a bucket gains a token. It is long so that a bucket that has been
	// used stays in the store: one that refilled at once would expire, and cost nothing.
	Refill = 5 * time.Minute

	ampleBurst = 5_000_000
	endpoints  = 50
)

// Work is a kind of traffic. Every user has an address of their own, one endpoint and one API key.
type Work struct {
	Users, Keys, Connections int
	// Batch is the number of checks in a request. With 1 the batch route is not used.
	Batch int
	// Flood has buckets hold one token, so that all but a user's first check is rejected.
	// No two users may then share an endpoint.
	Flood  bool
	Leased bool
}

// Burst is the capacity of each bucket.
func (w Work) Burst() int {
	if w.Flood {
		return 1
	}
	return ampleBurst
}

// Shrink divides the users and keys, leaving enough for one request.
func (w Work) Shrink(factor int) Work {
	w.Users, w.Keys = max(w.Users/factor, w.Batch), max(w.Keys/factor, 1)
	return w
}

// Owner names the owner of a key. All names are equally long, and so are the answers that carry them.
func Owner(key int) string { return fmt.Sprintf("owner-%06d", key) }

// RuleName names the rule that counts by a subject.
func RuleName(subject string) string { return "per-" + subject }

// subjectsOf returns a user's value for each of Subjects.
func subjectsOf(user int) []any {
	return []any{
		fmt.Sprintf("user-%d", user),
		fmt.Sprintf("10.%d.%d.%d", byte(user>>16), byte(user>>8), byte(user)),
		fmt.Sprintf("/api/resource-%d", user%endpoints),
	}
}

func check(user int) string {
	return fmt.Sprintf(`{"user":%q,"ip":%q,"method":"GET","endpoint":%q}`, subjectsOf(user)...)
}

// Requests builds one check for each user, in Headgate's format, spread evenly over the API keys.
func (w Work) Requests(secrets []string) *load.Requests {
	requests := &load.Requests{}
	checks := make([]string, w.Batch)
	for i := range w.Users / w.Batch {
		for j := range checks {
			checks[j] = check(i*w.Batch + j)
		}
		path, body := "/v1/check", checks[0]
		if w.Batch > 1 {
			path, body = "/v1/check/batch", `{"checks":[`+strings.Join(checks, ",")+`]}`
		}
		requests.Post(path, secrets[i%len(secrets)], []byte(body))
	}
	return requests
}
