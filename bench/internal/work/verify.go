package work

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

func count(body []byte, text string) int { return bytes.Count(body, []byte(text)) }

// Allowed accepts an answer in which every check passed every rule, with the counter store in reach.
func (w Work) Allowed(status int, body []byte) error {
	want := w.Batch * (1 + len(w.Rules)) // a decision says it once for itself and once for each rule
	if status != http.StatusOK || count(body, `"allowed":true`) != want || count(body, `"degraded":true`) > 0 {
		return fmt.Errorf("want 200 and %d checks allowed by %d rules each, none degraded", w.Batch, len(w.Rules))
	}
	return nil
}

// Rejected accepts the rejection of a single check.
func Rejected(status int, body []byte) error {
	if status != http.StatusTooManyRequests || count(body, `"reason":"rate_limited"`) == 0 || count(body, `"degraded":true`) > 0 {
		return errors.New("want 429 and the reason rate_limited, not degraded")
	}
	return nil
}

// EnvoyAllowed accepts a check that passed a limit for every rule. The service also answers 200,
// without asking Redis, to descriptors that it has no limit for.
func (w Work) EnvoyAllowed(status int, body []byte) error {
	if status != http.StatusOK || count(body, `"currentLimit"`) != len(w.Rules) {
		return errors.New("want 200 and a limit on each descriptor (is bench/envoy-ratelimit.yaml loaded?)")
	}
	return nil
}

// Audit accepts an answer whose first rule has charged its user for between least and most checks.
// A server that allows without counting, or counts twice, fails here.
func (w Work) Audit(body []byte, least, most int) error {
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
		return errors.New("no rule applied")
	}
	if charged := w.Capacity(w.Rules[0]) - answer.Rules[0].Remaining; charged < least || charged > most {
		return fmt.Errorf("a user was charged for %d checks, and not for %d to %d", charged, least, most)
	}
	return nil
}
