package docstest_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/planimport"
	"github.com/headgate-quota/headgate/internal/wire"
)

const migrating = "docs/guides/migrating.md"

func TestTheImporterMakesThePlanThatIsShown(t *testing.T) {
	_, file, _ := strings.Cut(readPage(t, migrating), "```nginx\n")
	file, _, _ = strings.Cut(file, "```")
	imported, err := planimport.Text(planimport.Request{From: "nginx", Text: file, FileName: "site.conf"})
	require.NoError(t, err)
	assert.Empty(t, imported.Notes)
	rules, err := wire.Encode(imported.Plan.Rules)
	require.NoError(t, err)
	page := examplesOf(t, migrating)
	assert.JSONEq(t, string(rules), page.Get("/v1/plans/"+imported.Name).At("rules").Raw)

	key := page.key(imported.Name)
	assert.Equal(t, []int64{0, 0, 0, 100, 200, 300}, waits(key, 10, `{"ip": "203.0.113.7", "endpoint": "/api/a"}`))
	assert.Equal(t, []int64{0}, waits(key, 10, `{"ip": "203.0.113.7", "endpoint": "/about"}`))
}

func TestGuavaExamples(t *testing.T) {
	page := examplesOf(t, migrating)
	assert.Equal(t, 6, page.key("guava").Passes(10, `{"endpoint": "sendMail", "max_wait": "0s"}`))
	// Five saved permits leave fifteen for the next caller to wait out.
	assert.Equal(t, []int64{0, 3000, 7000}, waits(page.key("guava"), 5, `{"endpoint": "sendMail", "cost": 20}`))
	page.key("guava").Check(`{"endpoint": "sendMail", "cost": 1000000}`).Has(`{"reason": "cost_exceeds_limit"}`)

	turns := waits(page.key("guava"), 23, `{"endpoint": "queryIndex"}`)
	require.Len(t, turns, 23)
	assert.Equal(t, []int64{0, 295, 580}, turns[:3])
	assert.Equal(t, []int64{4000, 4100, 4200}, turns[20:])
}

func TestSentinelSystemExample(t *testing.T) {
	page := examplesOf(t, migrating)
	key := page.key("sentinel-system")
	limitAfter := func(badSeconds int) int64 {
		for range badSeconds {
			page.Advance(time.Second)
			key.Post("/v1/load", `{"cpu": 0.95}`).Is(http.StatusOK)
		}
		return key.Check(`{"dry_run": true, "attrs": {"inbound": true}}`).At("rules.0.limit").Int()
	}
	assert.EqualValues(t, 1000, limitAfter(0))
	assert.EqualValues(t, 800, limitAfter(1))
	assert.EqualValues(t, 100, limitAfter(15))
	key.Check(`{"endpoint": "an outbound call"}`).Has(`{"allowed": true, "rules": []}`)
}
