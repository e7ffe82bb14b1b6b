package work

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/headgate-quota/headgate/bench/internal/load"
)

// Answers are searched and not parsed, since the generator shares its cores with the servers.
var (
	allowedField     = []byte(`"allowed":true`)
	degradedField    = []byte(`"degraded":true`)
	rateLimitedField = []byte(`"reason":"rate_limited"`)

	errDegraded = errors.New("decided without the counter store")
)

// Allowed accepts an answer in which every check passed the given number of rules.
func (w Work) Allowed(rules int) load.Verify {
	want := w.Batch * (1 + rules) // a decision says it once for itself and once for each rule
	return func(status int, body []byte) error {
		if bytes.Contains(body, degradedField) {
			return errDegraded
		}
		if status != http.StatusOK || bytes.Count(body, allowedField) != want {
			return fmt.Errorf("want 200 and %d checks allowed by %d rules each", w.Batch, rules)
		}
		return nil
	}
}

// Rejected accepts the rejection of a single check.
func Rejected(status int, body []byte) error {
	if bytes.Contains(body, degradedField) {
		return errDegraded
	}
	if status != http.StatusTooManyRequests || !bytes.Contains(body, rateLimitedField) {
		return errors.New("want 429 and the reason rate_limited")
	}
	return nil
}

// Audit holds an answer against the number of checks that its user has made, all within the given
// age. A server that allows without counting, or counts twice, fails here.
func (w Work) Audit(body []byte, checks int, age time.Duration) error {
	var answer struct {
		Decision
		Decisions []Decision `json:"decisions"`
	}
	if err := json.Unmarshal(body, &answer); err != nil {
		return err
	}
	if len(answer.Decisions) > 0 {
		answer.Decision = answer.Decisions[0]
	}
	if len(answer.Rules) == 0 {
		return fmt.Errorf("no rule applied: %.600s", body)
	}
	charged, refilled := w.Burst()-answer.Rules[0].Remaining, int(age/Refill)
	if charged > checks || charged < checks-refilled {
		return fmt.Errorf("a user made %d checks and was charged %d", checks, charged)
	}
	return nil
}
