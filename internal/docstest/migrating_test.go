package docstest_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const migrating = "docs/guides/migrating.md"

func TestNginxExamples(t *testing.T) {
	page := examplesOf(t, migrating)
	key := page.key("nginx-limit-req")
	assert.Equal(t, []int64{0, 0, 0, 0, 0, 0}, waits(key, 10, `{"ip": "203.0.113.7", "endpoint": "/api/a"}`))
	assert.Equal(t, []int64{0, 100, 200, 300, 400, 500}, waits(key, 10, `{"ip": "203.0.113.7", "endpoint": "/export/a"}`))
	assert.Equal(t, []int64{0, 0, 0, 100, 200, 300}, waits(key, 10, `{"ip": "203.0.113.7", "endpoint": "/search/a"}`))
	assert.Equal(t, []int64{0}, waits(key, 10, `{"ip": "203.0.113.7", "endpoint": "/about"}`))
	key.Check(`{"endpoint": "/api/a"}`).Has(`{"allowed": true, "skipped": ["api"]}`)

	const request = `{"ip": "203.0.113.7"}`
	key = page.key("nginx-limit-conn")
	ticket := key.Check(request).Text("ticket")
	assert.Equal(t, 1, key.Passes(3, request))
	key.Post("/v1/settle", `{"ticket": "`+ticket+`"}`).Is(http.StatusOK)
	assert.Equal(t, 1, key.Passes(3, request))
	page.Advance(time.Minute)
	assert.Equal(t, 2, key.Passes(3, request))
}

func TestSpringExample(t *testing.T) {
	key := examplesOf(t, migrating).key("spring-gateway")
	const order, report = `{"user": "a", "endpoint": "/orders/1"}`, `{"user": "a", "endpoint": "/reports/1"}`
	assert.Equal(t, 20, key.Passes(25, order))
	key.Check(order).Has(`{"retry_after_ms": 100}`)
	assert.Equal(t, 1, key.Passes(2, report))
	key.Check(report).Has(`{"retry_after_ms": 60000}`)
	key.Check(`{"endpoint": "/orders/1"}`).Is(http.StatusForbidden)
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

func TestSentinelFlowExamples(t *testing.T) {
	page := examplesOf(t, migrating)
	key := page.key("sentinel-flow")
	assert.Equal(t, 20, key.Passes(25, `{"endpoint": "getProduct"}`))
	assert.Equal(t, 4, key.Passes(6, `{"endpoint": "renderPdf"}`))
	assert.Equal(t, 17, key.Passes(20, `{"endpoint": "search"}`), "500 ms of queue, at a cold spacing of about 30 ms")
	assert.Equal(t, []int64{0, 100, 200, 300, 400, 500}, waits(key, 10, `{"endpoint": "sendSms"}`))
	for app, passes := range map[string]int{"checkout": 8, "web": 5, "mobile": 5} {
		assert.Equal(t, passes, key.Passes(8, `{"endpoint": "getStock", "attrs": {"app": "`+app+`"}}`), app)
	}

	const read, write = `{"endpoint": "readOrder"}`, `{"endpoint": "writeOrder"}`
	assert.Equal(t, 15, key.Passes(15, read))
	assert.Equal(t, 15, key.Passes(15, write))
	for range 40 {
		key.Check(write).Is(http.StatusOK)
		page.Advance(50 * time.Millisecond)
		assert.Zero(t, key.Passes(1, read))
	}
	page.Advance(50 * time.Millisecond)
	assert.Equal(t, 1, key.Passes(1, read))
}

func TestSentinelHotParameterExample(t *testing.T) {
	key := examplesOf(t, migrating).key("sentinel-hot-parameter")
	assert.Equal(t, 7, key.Passes(10, `{"endpoint": "getProduct", "attrs": {"id": 1}}`))
	assert.Equal(t, 102, key.Passes(105, `{"endpoint": "getProduct", "attrs": {"id": 42}}`))
	assert.Equal(t, 10, key.Passes(10, `{"endpoint": "getProduct"}`))
	for _, id := range []string{"1", "2"} {
		assert.Equal(t, 2, key.Passes(3, `{"endpoint": "renderReport", "attrs": {"id": `+id+`}}`))
	}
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
