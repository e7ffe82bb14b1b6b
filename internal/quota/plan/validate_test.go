package plan

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/wire"
)

func assertInvalid(t *testing.T, err error, pointer, detail string) {
	t.Helper()
	var failure *fault.Error
	if assert.ErrorAs(t, err, &failure, detail) {
		assert.Equal(t, fault.Invalid, failure.Kind, detail)
		assert.Equal(t, pointer, failure.Pointer, detail)
		assert.Contains(t, failure.Detail, detail)
	}
}

func algorithmWith(name, fields string) string {
	return oneRule(`"algorithm": "` + name + `", "limit": 10` + fields)
}

func TestBadRuleNamesItselfAndItsField(t *testing.T) {
	for _, c := range []struct{ plan, pointer, detail string }{
		{oneRule(`"period": "1s"`), "limit", "limit is required"},
		{oneRule(`"limit": -1, "period": "1s"`), "limit", "limit must be from 0 to 1000000000000"},
		{oneRule(`"limit": 1e30, "period": "1s"`), "limit", "limit must be from 0"},
		{oneRule(`"limit": "10", "period": "1s"`), "limit", "limit must be a whole number"},
		{oneRule(`"limit": 1`), "period", "period is required for token_bucket"},
		{oneRule(`"limit": 1, "period": "9ms"`), "period", "period must be from 10ms to 366d"},
		{oneRule(`"limit": 1, "period": "367d"`), "period", "period must be from"},
		{oneRule(`"limit": 1, "period": 60`), "period", "a duration with its unit"},
		{oneRule(`"limit": 1, "period": "month"`), "period", "for the calendar algorithm"},
		{bucketWith(`"brust": 5`), "brust", `unknown field "rules[0].brust"`},
		{bucketWith(`"burst": 0`), "burst", "burst must be from 1"},
		{bucketWith(`"max_wait": "-1s"`), "max_wait", "max_wait must be from 0s"},
		{bucketWith(`"cells": 5`), "cells", "cells is not used by token_bucket"},
		{bucketWith(`"algorithm": "gcra"`), "algorithm", "algorithm must be one of token_bucket,"},
		{bucketWith(`"mode": "off"`), "mode", "mode must be enforce or shadow"},
		{bucketWith(`"sync": "never"`), "sync", "sync must be exact"},
		{bucketWith(`"unit": " tokens"`), "unit", "unit must be a name"},
		{bucketWith(`"message": "` + strings.Repeat("x", 1025) + `"`), "message", "message must be at most"},
		{bucketWith(`"by": ["user", "userId"]`), "by/1", `by[1]: "userId" must be user, ip`},
		{bucketWith(`"by": ["attr."]`), "by/0", "attr.NAME"},
		{bucketWith(`"by": ["ip", "ip"]`), "by/1", "is listed twice"},
		{bucketWith(`"ipv6_prefix": 56`), "ipv6_prefix", `only with "ip" in by`},
		{bucketWith(`"by": ["ip"], "ipv6_prefix": 129`), "ipv6_prefix", "from 1 to 128"},
		{bucketWith(`"match": {"user": []}`), "match/user", "match: user is an empty list"},
		{bucketWith(`"match": {"user": [""]}`), "match/user/0", "must be 1 byte to 8 KiB"},
		{bucketWith(`"match": {"prefix": {}}`), "match/prefix", "prefix is empty"},
		{bucketWith(`"match": {"prefix": {"user": [""]}}`), "match/prefix/user/0", "must be 1 to 200 bytes"},
		{bucketWith(`"match": {"prefix": {"attrs": {"agent": []}}}`), "match/prefix/attrs/agent", "is an empty list"},
		{bucketWith(`"match": {"prefix": {"ip": ["10."]}}`), "match/prefix/ip", "unknown field"},
		{bucketWith(`"match": {"ip": ["203.0.113.0/33"]}`), "match/ip/0", "is not an address or a CIDR"},
		{bucketWith(`"match": {"attrs": {"tier": null}}`), "match/attrs/tier", "is an empty list"},
		{bucketWith(`"match": {"attrs": {"k8s/app": []}}`), "match/attrs/k8s~1app", "k8s/app is an empty list"},
		{bucketWith(`"match": {"attrs": {"a~b": [""]}}`), "match/attrs/a~0b/0", "a~b[0]"},
		{bucketWith(`"match": {"attrs": {"": ["x"]}}`), "match/attrs", "must be a name"},
		{bucketWith(`"match": {"absent": ["usr"]}`), "match/absent/0", "must be user, ip"},
		{bucketWith(`"count": {"endpoint": ["/a", "/*b"]}`), "count/endpoint/1", "only at the end of a segment"},
		{bucketWith(`"except": [{}]`), "except/0", "an empty match would fit every check"},
		{bucketWith(`"overrides": [{"limit": 1}]`), "overrides/0/match", "an empty match"},
		{bucketWith(`"overrides": [{"match": {"user": [1]}}]`), "overrides/0/limit", "overrides[0]: limit is required"},
		{bucketWith(`"adaptive": {"min": 1}`), "adaptive", "needs at least one of"},
		{bucketWith(`"adaptive": {"min": 11, "max_cpu": 0.5}`), "adaptive/min", "min must be from 0 to 10"},
		{bucketWith(`"adaptive": {"max_cpu": 80}`), "adaptive/max_cpu", "max_cpu must be from 0 to 1"},
		{algorithmWith("leaky_bucket", `, "period": "1s"`), "max_wait", "max_wait is required for leaky_bucket"},
		{algorithmWith("warm_up", `, "period": "1s", "max_wait": "1s", "warmup": "0s"`), "warmup", "warmup must be from"},
		{algorithmWith("fixed_window", `, "period": "1s", "burst": 1`), "burst", "burst is not used by fixed_window"},
		{algorithmWith("fixed_window", `, "period": "1s", "overrides": [{"match": {"user": [1]}, "limit": 1, "burst": 1}]`), "overrides/0/burst", "is not used"},
		{algorithmWith("sliding_window", `, "period": "1s", "cells": 61`), "cells", "cells must be from 1 to 60"},
		{oneRule(`"algorithm": "sliding_log", "limit": 10001, "period": "1s"`), "limit", "at most 10,000"},
		{algorithmWith("calendar", `, "period": "1d"`), "period", "period must be day or week"},
		{algorithmWith("calendar", `, "period": "day", "anchor_day": 5`), "anchor_day", "only with the period month"},
		{algorithmWith("calendar", `, "period": "month", "anchor_day": 32`), "anchor_day", "from 1 to 31"},
		{algorithmWith("calendar", `, "period": "day", "timezone": "Mars/Base"`), "timezone", "must be an IANA zone"},
		{algorithmWith("calendar", `, "period": "day", "timezone": "Local"`), "timezone", "must be an IANA zone"},
		{algorithmWith("concurrency", `, "period": "1s"`), "period", "period is not used by concurrency"},
		{algorithmWith("concurrency", `, "ttl": "0s"`), "ttl", "ttl must be from 10ms"},
	} {
		_, err := compileText(c.plan)
		assertInvalid(t, err, "/rules/0/"+c.pointer, c.detail)
		assert.ErrorContains(t, err, `rule "r": `)
	}
}

func TestBadPlanSaysWhere(t *testing.T) {
	const rule = `{"name": "r", "limit": 1, "period": "1s"}`
	for _, c := range []struct{ plan, pointer, detail string }{
		{`{}`, "/rules", "rules is required"},
		{`{"rules": [], "on_store_failure": "panic"}`, "/on_store_failure", "on_store_failure must be local"},
		{`{"rules": [{"limit": 1}]}`, "/rules/0/name", "rules[0]: name is required"},
		{`{"rules": [{"name": "Per User"}]}`, "/rules/0/name", "lower-case letters"},
		{`{"rules": [` + rule + `, ` + rule + `]}`, "/rules/1/name", "is used by an earlier rule"},
		{`{"rules": [` + rule + `, {"limit": true, "name": "late"}]}`, "/rules/1/limit", `rule "late": `},
		{`{"allow": [{}]}`, "/allow/0", "an empty match"},
		{`{"deny": [{"user": [1]}, {"ip": ["nope"]}]}`, "/deny/1/ip/0", `deny[1]: ip[0]: "nope"`},
	} {
		_, err := compileText(c.plan)
		assertInvalid(t, err, c.pointer, c.detail)
	}
}

func TestDecodeNamesARuleOfANestedPlan(t *testing.T) {
	var body struct {
		Plan Spec `json:"plan"`
	}
	assertInvalid(t, Decode([]byte(`{"plan": `+oneRule(`"limit": 0.5`)+`}`), &body), "/plan/rules/0/limit", `rule "r": `)
}

func TestSizeOfAPlan(t *testing.T) {
	var spec Spec
	for i := range MaxRules + 1 {
		spec.Rules = append(spec.Rules, RuleSpec{Name: fmt.Sprint(i), Limit: new(wire.Count(1)), Period: "1s"})
	}
	_, err := Compile(spec)
	assertInvalid(t, err, "/rules", "at most 64")

	spec.Rules = spec.Rules[:MaxRules]
	_, err = Compile(spec)
	require.NoError(t, err)

	spec.Rules[0].Overrides, spec.Rules[1].Overrides = make([]Override, MaxOverrides), make([]Override, 1)
	_, err = Compile(spec)
	assertInvalid(t, err, "/rules", "at most 10,000")
}

func TestDefaultsOfEachAlgorithm(t *testing.T) {
	const second = time.Second
	for text, want := range map[string]algorithm.Rule{
		oneRule(`"limit": 10, "period": "1s"`):                                         {Algorithm: algorithm.Bucket, Period: second, Burst: 10},
		algorithmWith("leaky_bucket", `, "period": "1s", "max_wait": "0s"`):            {Algorithm: algorithm.Bucket, Period: second, Burst: 1, Borrow: true},
		algorithmWith("fixed_window", `, "period": "1s"`):                              {Algorithm: algorithm.FixedWindow, Period: second},
		algorithmWith("sliding_window", `, "period": "1s"`):                            {Algorithm: algorithm.SlidingWindow, Period: second, Cells: 10},
		algorithmWith("sliding_log", `, "period": "1s"`):                               {Algorithm: algorithm.SlidingLog, Period: second},
		algorithmWith("calendar", `, "period": "week"`):                                {Algorithm: algorithm.CalendarWindow, Calendar: algorithm.Calendar{Cycle: algorithm.Week}, Billed: true},
		algorithmWith("concurrency", ``):                                               {Algorithm: algorithm.Concurrency, TTL: 30 * second},
		algorithmWith("warm_up", `, "period": "1s", "warmup": "1s", "max_wait": "0s"`): {Algorithm: algorithm.WarmUp, Period: second, Warmup: second},
		algorithmWith("warm_up", `, "period": "1s", "warmup": "1s", "max_wait": "300ms"`): {
			Algorithm: algorithm.WarmUp, Period: second, Warmup: second, MaxWait: 300 * time.Millisecond,
		},
	} {
		want.Limit = 10
		assert.Equal(t, want, check{}.claim(t, planOf(t, text)).Rule, text)
	}
}

func FuzzPeriod(f *testing.F) {
	for _, seed := range []string{"250ms", "1m30s", "7d", "1.5h", "2w", " 366d", "-1s", "0", "1e3s", "10.0005ms", "9999999999999d", "15251w", "-106751d"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if duration, err := wire.ParseDuration(text); err == nil && duration >= 0 {
			again, err := wire.ParseDuration(duration.String())
			require.NoError(t, err)
			require.Equal(t, duration, again, "what a plan reads back, it accepts")
		}
		if period, err := parsePeriod(wire.Text(text)); err == nil {
			require.True(t, minPeriod <= period && period <= algorithm.MaxPeriod, period)
		} else {
			require.Equal(t, fault.Invalid, fault.KindOf(err))
		}
	})
}

func TestTheAPIReferenceListsEveryAlgorithm(t *testing.T) {
	field, _ := reflect.TypeFor[RuleSpec]().FieldByName("Algorithm")
	var names []string
	for _, a := range algorithm.All {
		names = append(names, a.Name)
	}
	assert.Equal(t, strings.Join(names, ","), field.Tag.Get("enums"), "the enums tag of RuleSpec.Algorithm, in spec.go")
}
