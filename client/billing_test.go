package client_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/internal/apitest"
)

const billed = `{"rules": [
	{"name": "spend", "algorithm": "calendar", "period": "month", "limit": 100, "credits": true, "overage": 30, "price": [{"per": {"tokens": 2}}]},
	{"name": "slots", "algorithm": "concurrency", "limit": 5, "ttl": "1m"},
	{"name": "each", "by": ["user", "method"], "limit": 10, "period": "1h"}]}`

func tokens(n int64) map[string]int64 { return map[string]int64{"tokens": n} }

// startBilled has room for 90 tokens: 50 included, 25 in credits and 15 as overage.
func startBilled(t *testing.T) fixture {
	f := start(t, billed, apitest.NewClock().Drive)
	owner := f.key.Get("/v1/quota").Text("owner")
	f.team.Post("/v1/owners/"+owner+"/grants", `{"rule": "spend", "amount": 50}`).Is(http.StatusCreated)
	return f
}

func TestDecisionsAndQuotasShowCreditsAndOverage(t *testing.T) {
	f := startBilled(t)
	decision := f.check(client.Check{Units: tokens(60)})
	assert.False(t, decision.Overage)
	assert.Equal(t, client.RuleDecision{Name: "spend", Allowed: true, Limit: 100, Remaining: 60, Credits: 30, Reset: 31 * 24 * time.Hour}, decision.Rules[0])

	decision = f.check(client.Check{Units: tokens(20)})
	assert.True(t, decision.Overage)
	assert.EqualValues(t, 10, decision.Rules[0].Overage)

	quota, err := f.Quota(t.Context(), client.Subject{User: "42", Method: "GET"})
	require.NoError(t, err)
	december := time.Date(2026, time.December, 1, 0, 0, 0, 0, time.UTC)
	assert.Equal(t, client.RuleQuota{
		Name: "spend", Limit: 100, Used: 160, Remaining: 20, Included: 100, Overage: 10, OverageLimit: 30,
		StartedAt: december, ResetsAt: december.AddDate(0, 1, 0),
	}, quota.Rules[0])
	assert.ElementsMatch(t, []string{"user", "method"}, strings.Split(quota.Rules[2].By, ","))
}

func TestRecordChargesPastEveryLimitOnce(t *testing.T) {
	f := startBilled(t)
	for _, replayed := range []bool{false, true} {
		recorded, err := f.Record(t.Context(), client.Check{Units: tokens(500), IdempotencyKey: "job-1"})
		require.NoError(t, err)
		assert.True(t, recorded.Overage)
		assert.Equal(t, replayed, recorded.Replayed)
		assert.EqualValues(t, 850, recorded.Rules[0].Overage)
	}
	assert.EqualValues(t, 1000, f.used("spend"))

	_, err := f.Record(t.Context(), client.Check{Units: tokens(1), IdempotencyKey: "job-1"})
	isProblem(t, err, http.StatusConflict, "conflict", "job-1")
	_, err = f.Record(t.Context(), client.Check{Reserve: true})
	isProblem(t, err, http.StatusBadRequest, "invalid", "reserve")
}

func TestARefusedRecordIsAnErrorWithItsDecision(t *testing.T) {
	f := startBilled(t)
	refusedAs := func(reason client.Reason, amount int64) {
		_, err := f.Record(t.Context(), client.Check{Units: tokens(amount)})
		var refused *client.RecordRefused
		require.ErrorAs(t, err, &refused)
		assert.Equal(t, reason, refused.Decision.Reason)
		assert.ErrorContains(t, err, string(reason))
	}
	refusedAs(client.CostExceedsLimit, 1e12)
	assert.Zero(t, f.used("spend"))
	f.team.Patch("/v1/keys/"+f.key.ID, `{"enabled": false}`).Is(http.StatusOK)
	refusedAs(client.Disabled, 1)
}

func TestGrowTellsARejectionFromAnError(t *testing.T) {
	f := startBilled(t)
	ticket := f.check(client.Check{Units: tokens(10), Reserve: true}).Ticket
	grown, err := f.Grow(t.Context(), ticket, client.Amounts{Units: tokens(80)})
	require.NoError(t, err)
	assert.Equal(t, client.Decision{Allowed: true, Ticket: ticket, SlotTTL: time.Minute}, grown)

	rejected, err := f.Grow(t.Context(), ticket, client.Amounts{Units: tokens(91)})
	require.NoError(t, err)
	assert.False(t, rejected.Allowed)
	assert.Equal(t, client.RateLimited, rejected.Reason)
	assert.Equal(t, "spend", rejected.Rule)
	assert.EqualValues(t, 160, f.used("spend"))

	_, err = f.Settle(t.Context(), rejected.Ticket, client.Amounts{Units: tokens(70)})
	require.NoError(t, err)
	assert.EqualValues(t, 140, f.used("spend"))
	ended, err := f.Grow(t.Context(), ticket, client.Amounts{Units: tokens(75)})
	isProblem(t, err, http.StatusNotFound, "not-found", "ticket")
	assert.Zero(t, ended)
}

func TestInAnOutageGrowFailsOpenOrClosedAndRecordFails(t *testing.T) {
	url := answering(t, http.StatusBadGateway, "{}")
	open, closed := connect(t, url, "key"), connect(t, url, "key", client.FailClosed())
	for _, ticket := range []string{"hgt_1", ""} {
		for c, allowed := range map[*client.Client]bool{open: true, closed: false} {
			decision, err := c.Grow(t.Context(), ticket, client.Amounts{Units: tokens(1)})
			require.NoError(t, err)
			assert.Equal(t, allowed, decision.Allowed)
			assert.Error(t, decision.Failure)
		}
	}
	_, err := open.Record(t.Context(), client.Check{})
	assert.ErrorContains(t, err, "no answer")
}

func TestAnotherServersOKNeitherGrowsNorRecords(t *testing.T) {
	c := connect(t, answering(t, http.StatusOK, "{}"), "key")
	_, err := c.Grow(t.Context(), "hgt_1", client.Amounts{Units: tokens(1)})
	require.ErrorContains(t, err, "check the URL")
	_, err = c.Record(t.Context(), client.Check{})
	assert.ErrorContains(t, err, "check the URL")
}
