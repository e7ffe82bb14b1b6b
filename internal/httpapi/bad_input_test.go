package httpapi_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func padded(size int) string { return "{" + strings.Repeat(" ", size) + "}" }

func repeated(times int, format string) string {
	items := make([]string, times)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ",")
}

type refusal struct {
	request, body string
	status        int
	names         string
}

var keyedRefusals = []refusal{
	{"POST /v1/check", `{"userId": "42"}`, 400, "userId"},
	{"POST /v1/check", `{"User": "42"}`, 400, "User"},
	{"POST /v1/check", `{"user": "a"} {"user": "b"}`, 400, "not valid JSON"},
	{"POST /v1/check", `user=42`, 400, "not valid JSON"},
	{"POST /v1/check", `{"user": 1.5}`, 400, "user"},
	{"POST /v1/check", `{"user": "` + strings.Repeat("x", 8193) + `"}`, 400, "user must be at most 8 KiB"},
	{"POST /v1/check", `{"attrs": {"a": "` + strings.Repeat("x", 8193) + `"}}`, 400, "a value 8 KiB"},
	{"POST /v1/check", `{"endpoint": "/` + strings.Repeat("x", 8192) + `"}`, 400, "endpoint must be at most 8 KiB"},
	{"POST /v1/check", `{"ip": "203.0.113.7, 10.0.0.1"}`, 400, "ip"},
	{"POST /v1/check", `{"attrs": {"a": [1]}}`, 400, "attrs.a"},
	{"POST /v1/check", `{"attrs": {` + repeated(33, `"a%d": 1`) + `}}`, 400, "at most 32"},
	{"POST /v1/check", `{"cost": -1}`, 400, "cost"},
	{"POST /v1/check", `{"cost": 1.5}`, 400, "cost"},
	{"POST /v1/check", `{"cost": "1"}`, 400, "cost"},
	{"POST /v1/check", `{"cost": 1000000000001}`, 400, "10^12"},
	{"POST /v1/check", `{"units": {"tokens": -5}}`, 400, "units.tokens"},
	{"POST /v1/check", `{"max_wait": 5}`, 400, "max_wait"},
	{"POST /v1/check", `{"max_wait": "-1s"}`, 400, "max_wait"},
	{"POST /v1/check", `{"dry_run": "yes"}`, 400, "dry_run"},
	{"POST /v1/check", padded(16 << 10), 413, "16 KiB"},
	{"POST /v1/check/batch", `{}`, 400, "checks"},
	{"POST /v1/check/batch", `{"checks": [` + repeated(1001, `{"user": %d}`) + `]}`, 413, "1,000"},
	{"POST /v1/check/batch", padded(1 << 20), 413, "1 MiB"},
	{"GET /v1/quota?userId=1", ``, 400, "userId"},
	{"GET /v1/check", ``, 405, "POST"},
	{"POST /v1/chek", ``, 404, "/docs"},
}

var managementRefusals = []refusal{
	{"POST /v1/signup", `{"email": "not an address", "password": "long enough", "tenant": "T"}`, 400, "email"},
	{"POST /v1/signup", `{"email": "a@example.com", "password": "short", "tenant": "T"}`, 400, "password"},
	{"POST /v1/signup", `{"email": "a@example.com", "password": "long enough", "tenant": "a\u0000b"}`, 400, "tenant"},
	{"POST /v1/login", `{"email": "a\u0000@example.com", "password": "long enough"}`, 400, "email"},
	{"PUT /v1/plans/Free", noLimitPlan, 400, "name"},
	{"PUT /v1/plans/x", ``, 400, "empty"},
	{"PUT /v1/plans/x", `{"rules": [{"name": "r", "limit": 1, "period": "1s", "brust": 2}]}`, 400, `rule "r": unknown field "rules[0].brust"`},
	{"PUT /v1/plans/x", `{"rules": [{"name": "r", "limit": 1, "period": "1s", "cells": 2}]}`, 400, `rule "r": cells is not used`},
	{"PUT /v1/plans/x", `{"rules": [{"name": "r", "algorithm": "warm_up", "limit": 1, "period": "1s", "warmup": "0s", "max_wait": "1m"}]}`, 400, "warmup"},
	{"PUT /v1/plans/x", `{"rules": [` + repeated(65, `{"name": "r%d", "limit": 1, "period": "1s"}`) + `]}`, 400, "at most 64"},
	{"PUT /v1/plans/x", padded(4 << 20), 413, "4 MiB"},
	{"GET /v1/plans?limit=0", ``, 400, "limit"},
	{"GET /v1/plans?cursor=*", ``, 400, "cursor"},
	{"GET /v1/plans/p/versions?cursor=YQ", ``, 400, "cursor"},
	{"GET /v1/keys?search=%00", ``, 400, "search"},
	{"POST /v1/keys", `{"plan": "p"}`, 400, "name"},
	{"POST /v1/keys", `{"name": "k"}`, 400, "plan"},
	{"POST /v1/keys", `{"name": "k", "plan": "\u0000"}`, 400, "plan"},
	{"POST /v1/keys", `{"name": "k", "plan": "p", "expires_at": "tomorrow"}`, 400, "expires_at must be an RFC 3339 time"},
	{"POST /v1/keys", `{"name": "k", "plan": "p", "expires_at": "2020-01-01T00:00:00Z"}`, 400, "expires_at"},
	{"POST /v1/keys", `{"name": "k", "plan": "p", "expires_at": "9999-12-31T23:00:00-05:00"}`, 400, "expires_at"},
	{"POST /v1/keys/x/rotate", `{"grace": "91d"}`, 400, "grace"},
	{"PUT /v1/owners/acme", `{"anchor_day": 32}`, 400, "anchor_day"},
	{"PUT /v1/owners/acme", `{"limits": {"monthly": {}}}`, 400, "limits.monthly: limit is required"},
	{"PUT /v1/owners/acme", `{"limits": {` + repeated(65, `"r%d": {"limit": 1}`) + `}}`, 400, "at most 64 rules"},
	{"POST /v1/tokens", `{"name": "ci", "access": "admin"}`, 400, "access"},
	{"POST /v1/simulate", `{"plan": {"rules": [{"name": "r"}]}, "checks": []}`, 400, `plan: rule "r"`},
	{"POST /v1/simulate", `{"plan": {"rules": []}, "checks": [{}, {"ip": "x"}]}`, 400, "checks[1]: ip"},
	{"POST /v1/simulate", `{"plan": {"rules": []}, "checks": [{"at": "1900-01-01T00:00:00Z"}]}`, 400, "at must be"},
	{"POST /v1/simulate", `{"plan": {"rules": []}, "checks": [` + repeated(10_001, `{"cost": %d}`) + `]}`, 413, "10,000"},
}

func TestBadInputIsNamed(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team := api.SignUp(t)
		key := team.KeyOn(tenAnHour)
		for caller, refusals := range map[*apitest.Caller][]refusal{key.Caller: keyedRefusals, team.Caller: managementRefusals} {
			for _, r := range refusals {
				method, path, _ := strings.Cut(r.request, " ")
				caller.Do(method, path, r.body).Fails(r.status, r.names)
			}
		}
		key.Do("POST", "/v1/check", "\ufeff{}\r\n", "Content-Type", "application/x-www-form-urlencoded").Is(200).Has(`{"remaining": 9}`)
	})
}
