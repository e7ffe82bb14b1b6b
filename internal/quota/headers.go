package quota

import (
	"net/http"
	"strconv"
	"time"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// AddHeaders writes the rate-limit headers of the top-level rule, for every transport that has
// headers. Rule names need no escaping.
func (d *Decision) AddHeaders(header http.Header, now time.Time) {
	if d.RetryAfterMs > 0 {
		header["Retry-After"] = []string{itoa(ceilSeconds(d.RetryAfterMs))}
	} else if d.Reason == StoreUnavailable || d.Reason == HandoffFailed {
		header["Retry-After"] = []string{"1"}
	}
	if d.policy == nil {
		return
	}
	remaining, window := itoa(*d.Remaining), itoa(ceilSeconds(*d.ResetMs))
	if d.RetryAfterMs > 0 {
		// A client may hold off until the window ends, so it must not outlast the retry time.
		window = header["Retry-After"][0]
	}
	values := []string{
		// The IETF draft renamed r and t to a and w; clients ignore the pair that they do not know.
		`"` + d.Rule + `";a=` + remaining + ";w=" + window + ";r=" + remaining + ";t=" + window,
		`"` + d.Rule + `"` + policyParameters(d.policy),
		// With credits, more can remain than the limit, which a client would not expect.
		itoa(max(*d.Limit, *d.Remaining)), remaining, itoa(ceilSeconds(now.UnixMilli() + *d.ResetMs)),
	}
	for i, name := range [...]string{"Ratelimit", "Ratelimit-Policy", "X-Ratelimit-Limit", "X-Ratelimit-Remaining", "X-Ratelimit-Reset"} {
		header[name] = values[i : i+1 : i+1]
	}
}

// Policy is the limit of the top-level rule, or nil if there is none.
func (d *Decision) Policy() *algorithm.Rule { return d.policy }

var cycleLengths = map[algorithm.Cycle]time.Duration{algorithm.Day: 24 * time.Hour, algorithm.Week: 7 * 24 * time.Hour}

// policyParameters must give the window in whole seconds, so any other period has its limit scaled.
func policyParameters(rule *algorithm.Rule) string {
	quota, period := rule.Limit, rule.Period
	if rule.Calendar.Cycle != "" {
		period = cycleLengths[rule.Calendar.Cycle]
	}
	switch {
	case rule.Traits().TakesTicket:
		return ";q=" + itoa(quota) + `;qu="concurrent-requests"`
	case period == 0:
		return ";q=" + itoa(quota)
	}
	window := ceilSeconds(Milliseconds(period))
	if period%time.Second != 0 {
		quota = int64(float64(quota) * float64(window*int64(time.Second)) / float64(period))
	}
	return ";q=" + itoa(quota) + ";w=" + itoa(window)
}

func ceilSeconds(milliseconds int64) int64 { return (milliseconds + 999) / 1000 }

func itoa(n int64) string { return strconv.FormatInt(n, 10) }
