package client

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
)

// Result is what [Client.Check] would have returned for one check of a batch.
type Result struct {
	Decision
	Err error
}

type batchAnswerJSON struct {
	Decisions []batchEntryJSON `json:"decisions"`
}

type batchEntryJSON struct {
	decisionJSON
	Error *Problem `json:"error"`
}

// entryAt gives one check's share of what askBatch returned.
func entryAt(i int, entries []batchEntryJSON, err error) (verdict, error) {
	switch {
	case err != nil:
		return verdict{}, err
	case entries[i].Error != nil:
		return verdict{}, entries[i].Error
	}
	return entries[i].verdict(), nil
}

// Batch decides up to 1,000 independent checks in one call, and returns a result for each, in
// order. A bad check fails alone. The error is for the call as a whole, such as a wrong key.
func (c *Client) Batch(ctx context.Context, checks []Check) ([]Result, error) {
	results := make([]Result, len(checks))
	var bodies []json.RawMessage
	var places []int
	for i, check := range checks {
		body, err := check.encode(maxBatchSize)
		if statusOf(err) == http.StatusRequestEntityTooLarge {
			return nil, err
		}
		if results[i].Err = err; err == nil {
			bodies, places = append(bodies, body), append(places, i)
		}
	}
	entries, err := c.askBatch(ctx, bodies)
	if err != nil && !isOutage(err) {
		return nil, err
	}
	for i, place := range places {
		entry, err := entryAt(i, entries, err)
		if err != nil {
			entry.Decision, err = c.decideAlone(err, &checks[place])
		}
		results[place] = Result{entry.Decision, err}
	}
	return results, nil
}

// joinChecks spares the checks a second pass through the encoder.
func joinChecks(checks []json.RawMessage) []byte {
	body := []byte(`{"checks":[`)
	for i, check := range checks {
		if i > 0 {
			body = append(body, ',')
		}
		body = append(body, check...)
	}
	return append(body, "]}"...)
}

func (c *Client) askBatch(ctx context.Context, checks []json.RawMessage) ([]batchEntryJSON, error) {
	body := joinChecks(checks)
	if len(body) > maxBatchSize {
		return nil, pastLimit("a batch", maxBatchSize)
	}
	r, err := c.send(ctx, http.MethodPost, "/v1/check/batch", body)
	if err != nil {
		return nil, err
	}
	answer := batchAnswerJSON{make([]batchEntryJSON, 0, len(checks))}
	if err := r.decode(&answer); err != nil {
		return nil, err
	}
	empty := func(entry batchEntryJSON) bool { return entry.Allowed == nil && entry.Error == nil }
	if len(answer.Decisions) != len(checks) || slices.ContainsFunc(answer.Decisions, empty) {
		return nil, r.failure()
	}
	return answer.Decisions, nil
}
