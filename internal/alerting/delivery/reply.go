package delivery

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/headgate-quota/headgate/internal/wire"
)

const quotedReply = 200

// reply is a receiver's answer.
type reply struct {
	status     int
	retryAfter time.Duration
	// body reads it on first use, so that a success which the status alone proves does not wait for it.
	body    func() []byte
	secrets secrets
}

func newReply(response *http.Response, hidden secrets) *reply {
	return &reply{
		status: response.StatusCode, retryAfter: retryAfter(response.Header.Get("Retry-After"), time.Now()), secrets: hidden,
		body: sync.OnceValue(func() []byte {
			body, _ := io.ReadAll(io.LimitReader(response.Body, longestReply)) // one that breaks off is judged as far as it came
			return body
		}),
	}
}

func (r *reply) isSuccess() bool { return r.status/100 == 2 }

// isTemporary reports whether the status says that the same request may work later.
func (r *reply) isTemporary() bool {
	return r.status == http.StatusTooManyRequests || r.status >= http.StatusInternalServerError
}

func (r *reply) isThrottled() bool { return r.status == http.StatusTooManyRequests || r.retryAfter > 0 }

// refusal quotes the reply.
func (r *reply) refusal(final bool) *refusal {
	reason := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", r.status, http.StatusText(r.status)))
	if r.status/100 == 3 {
		reason += "; redirects are not followed"
	} else if text := r.quote(string(r.body())); text != "" {
		reason += ": " + text
	}
	return &refusal{reason: reason, final: final, retryAfter: r.retryAfter, status: r.status, throttled: r.isThrottled()}
}

func (r *reply) quote(text string) string {
	return wire.Shorten(r.secrets.mask(strings.TrimSpace(text)), quotedReply)
}

// byStatus judges the reply of a service whose status tells the truth.
func byStatus(r *reply) error {
	if r.isSuccess() {
		return nil
	}
	return r.refusal(!r.isTemporary())
}

// resultCodes are those of a service that reports failure inside a 200. Zero is success. A code that is not listed
// is tried again, since a notice that comes late is better than one that is lost.
type resultCodes struct {
	service string
	// final says what each code means that another try would only repeat.
	final map[int64]string
	// throttled are the codes for too many messages.
	throttled []int64
}

// judge takes the code and message that the reply's body has.
func (c *resultCodes) judge(r *reply, code *int64, message string) error {
	switch {
	case !r.isSuccess() && (code == nil || *code == 0):
		return byStatus(r)
	case code == nil:
		failure := r.refusal(false)
		failure.reason = "there is no result code from " + c.service + "; " + failure.reason
		return failure
	case *code == 0:
		return nil
	}
	meaning, final := c.final[*code]
	parts := slices.DeleteFunc([]string{fmt.Sprintf("%s answered with code %d", c.service, *code), meaning, r.quote(message)}, func(part string) bool { return part == "" })
	return &refusal{
		reason: strings.Join(parts, ": "), final: final, retryAfter: r.retryAfter, status: r.status,
		throttled: r.isThrottled() || slices.Contains(c.throttled, *code),
	}
}

// byErrcode judges a reply in the form that DingTalk and WeCom share.
func (c *resultCodes) byErrcode(r *reply) error {
	var result struct {
		Code    *int64 `json:"errcode"`
		Message string `json:"errmsg"`
	}
	if json.Unmarshal(r.body(), &result) != nil {
		result.Code = nil
	}
	return c.judge(r, result.Code, result.Message)
}

// retryAfter reads the header's seconds or date. Anything else is zero.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(0, date.Sub(now))
	}
	return 0
}
