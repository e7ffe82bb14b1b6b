package client

import (
	"context"
	"slices"
)

// Result is what [Client.Check] would have returned for one check of a batch.
type Result struct {
	Decision
	Err error
}

type batchJSON struct {
	Checks []checkJSON `json:"checks"`
}

type batchAnswerJSON struct {
	Decisions []batchEntryJSON `json:"decisions"`
}

type batchEntryJSON struct {
	decisionJSON
	Error *Problem `json:"error"`
}

// Batch decides up to 1,000 independent checks in one call, and returns a result for each, in
// order. A bad check fails alone. The error is for the call as a whole, such as a wrong key.
func (c *Client) Batch(ctx context.Context, checks []Check) ([]Result, error) {
	results := make([]Result, len(checks))
	batch, places := batchJSON{Checks: []checkJSON{}}, []int{}
	for i, check := range checks {
		body, err := check.toJSON()
		if results[i].Err = err; err == nil {
			batch.Checks, places = append(batch.Checks, body), append(places, i)
		}
	}
	entries, err := c.askBatch(ctx, batch)
	if err != nil && !isOutage(err) {
		return nil, err
	}
	for i, place := range places {
		switch result := &results[place]; {
		case err != nil:
			result.Decision, result.Err = c.decideAlone(err)
		case entries[i].Error != nil:
			result.Decision, result.Err = c.decideAlone(entries[i].Error)
		default:
			result.Decision = entries[i].decision()
		}
	}
	return results, nil
}

func (c *Client) askBatch(ctx context.Context, batch batchJSON) ([]batchEntryJSON, error) {
	r, err := c.post(ctx, "/v1/check/batch", batch, maxBatchSize)
	if err != nil {
		return nil, err
	}
	var answer batchAnswerJSON
	if err := r.decode(&answer); err != nil {
		return nil, err
	}
	empty := func(entry batchEntryJSON) bool { return entry.Allowed == nil && entry.Error == nil }
	if len(answer.Decisions) != len(batch.Checks) || slices.ContainsFunc(answer.Decisions, empty) {
		return nil, r.failure()
	}
	return answer.Decisions, nil
}
