package main

import (
	"context"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

// scenario is one comparison. Its contenders take turns, round after round.
type scenario struct {
	name, about string
	optional    bool
	contenders  []contender
	targets     []target
	// run replaces the rounds, if it is set.
	run func(context.Context, options) (map[string]figures, error)
}

// contender is a server and the work it is given.
type contender struct {
	name string
	kind kind
	work work.Work
}

var (
	buckets = work.ThreeOf("token_bucket")

	mixed     = work.Work{Rules: work.Mixed, Users: 100_000, Keys: 1, Connections: 64, Batch: 1}
	spread    = work.Work{Rules: buckets, Users: 100_000, Keys: 1, Connections: 64, Batch: 1}
	forwarded = work.Work{Rules: buckets, Users: 100_000, Keys: 1, Connections: 64, Batch: 1, ForwardAuth: true}
	batched   = work.Work{Rules: buckets, Users: 100_000, Keys: 1, Connections: 64, Batch: 100}
	serial    = work.Work{Rules: buckets, Users: 100_000, Keys: 1, Connections: 1, Batch: 1}
	oneRule   = work.Work{Rules: buckets[:1], Users: 100_000, Keys: 1, Connections: 1, Batch: 1}
	manyKeys  = work.Work{Rules: buckets, Users: 100_000, Keys: 10_000, Connections: 64, Batch: 1}
	tenfold   = work.Work{Rules: buckets, Users: 1_000_000, Keys: 100_000, Connections: 64, Batch: 1}
	flood     = work.Work{Rules: buckets, Users: 16, Keys: 1, Connections: 64, Batch: 1, Flood: true}
	leased    = work.Work{Rules: buckets, Users: 16, Keys: 1, Connections: 64, Batch: 1, Leased: true}
)

var scenarios = []scenario{
	exact("mixed", "a bucket by user, a window by address and a monthly quota", mixed),
	exact("buckets", "three token buckets", spread),
	{
		name: "flood", about: "nothing but rejections, 16 hot users, Redis",
		contenders: []contender{{"headgate", headgateOnRedis, flood}, {"floor", ginFloor, flood}},
		targets: []target{
			{checkRate, "headgate", "floor", atLeast, 0.85},
			{scriptCalls, "headgate", alone, under, 0.01},
		},
	},
	{
		name: "embedded", about: "counters in process, 100,000 users",
		contenders: []contender{{"headgate", headgateEmbedded, spread}, {"floor", ginFloor, spread}},
		targets:    []target{{checkRate, "headgate", "floor", atLeast, 0.8}},
	},
	{
		name: "forward-auth", about: "checks in a proxy's headers, counters in process, 100,000 users",
		contenders: []contender{{"headgate", headgateEmbedded, forwarded}, {"floor", ginFloor, forwarded}},
		targets:    []target{{checkRate, "headgate", "floor", atLeast, 0.8}},
	},
	{
		name: "batch", about: "100 checks a request, against the floor's one",
		contenders: []contender{
			{"embedded", headgateEmbedded, batched},
			{"on Redis", headgateOnRedis, batched},
			{"floor", ginFloor, spread},
		},
		targets: []target{
			{checkRate, "embedded", "floor", atLeast, 8},
			{checkRate, "on Redis", "floor", atLeast, 2.2},
		},
	},
	{
		name: "serial", about: "one connection, three rules against a single redis_rate call",
		contenders: []contender{{"headgate", headgateOnRedis, serial}, {"redis_rate", ginRedisRate, oneRule}},
		targets:    []target{{p50, "headgate", "redis_rate", atMost, 1.2}},
	},
	{
		name: "keys", about: "10,000 active API keys against one, Redis",
		contenders: []contender{{"many keys", headgateOnRedis, manyKeys}, {"one key", headgateOnRedis, spread}},
		targets:    []target{{checkRate, "many keys", "one key", atLeast, 0.85}},
	},
	{
		name: "compare", about: "this build against the one in -other, Redis", optional: true,
		contenders: []contender{
			{"this", headgateOnRedis, spread},
			{"other", otherBuild, spread},
			{"this, 10,000 keys", headgateOnRedis, manyKeys},
			{"other, 10,000 keys", otherBuild, manyKeys},
		},
		targets: []target{
			{checkRate, "this", "other", atLeast, 0.9},
			{checkRate, "this, 10,000 keys", "other, 10,000 keys", atLeast, 0.9},
		},
	},
	{
		name: "leased", about: "leased rules, 16 hot users, Redis",
		contenders: []contender{{"headgate", headgateOnRedis, leased}, {"floor", ginFloor, leased}},
		targets: []target{
			{checkRate, "headgate", "floor", atLeast, 0.85},
			{scriptCalls, "headgate", alone, under, 0.01},
		},
	},
	{
		name: "tenfold", about: "1,000,000 users and 100,000 API keys, Redis", optional: true,
		contenders: []contender{{"tenfold", headgateOnRedis, tenfold}, {"usual", headgateOnRedis, spread}},
		targets: []target{
			{checkRate, "tenfold", "usual", atLeast, 0.85},
			{counterBytes, "tenfold", alone, under, 200},
			{peakMemory, "tenfold", alone, under, 400},
		},
	},
	{
		name: "client-exact", about: "the Go client, 64 goroutines, the mixed plan exact on Redis, 100,000 users",
		contenders: append(bothClients(mixed), contender{"envoy", envoyRatelimit, mixed}),
		targets:    []target{{checkRate, "client", "plain", atLeast, 2.5}, {checkRate, "client", "envoy", atLeast, 4}},
	},
	{
		name: "client-flood", about: "the Go client, 64 goroutines, 16 rejected users",
		contenders: bothClients(flood),
		targets:    []target{{requests, "client", alone, under, 0.01}},
	},
	{
		name: "client-leased", about: "the Go client, 64 goroutines, leased rules, 16 hot users",
		contenders: bothClients(leased),
		targets: []target{
			{requests, "client", alone, under, 0.001}, {clientCPU, "client", alone, under, 5}, {pastLimit, "client", alone, atMost, 0},
		},
	},
	{
		name: "client-serial", about: "the Go client, one caller",
		contenders: bothClients(serial),
		targets:    []target{{p50, "client", "plain", atMost, 1.05}},
	},
	counted(),
	neighbour(),
}

func exact(name, plan string, w work.Work) scenario {
	return scenario{
		name: name, about: plan + ", exact on Redis, 100,000 users",
		contenders: []contender{
			{"headgate", headgateOnRedis, w}, {"floor", ginFloor, w}, {"redis_rate", ginRedisRate, w}, {"envoy", envoyRatelimit, w},
		},
		targets: []target{
			{checkRate, "headgate", "floor", atLeast, 0.6},
			{checkRate, "headgate", "redis_rate", atLeast, 2.5},
			{redisCPU, "headgate", "redis_rate", atMost, 0.2},
			{checkRate, "headgate", "envoy", atLeast, 2.4},
			{p99, "headgate", "envoy", under, 1},
		},
	}
}

func bothClients(w work.Work) []contender {
	return []contender{{"client", goClient, w}, {"plain", plainGoClient, w}}
}

func counted() scenario {
	s := scenario{name: "instructions", about: "Redis's instructions a check, counted by valgrind", optional: true}
	add := func(name string, rules []work.Rule, users int) {
		many := work.Work{Rules: rules, Users: users, Keys: 1, Batch: 24}
		one := work.Work{Rules: rules, Users: users, Keys: 1, Batch: 1}
		s.contenders = append(s.contenders, contender{name + " × 24", headgateOnCallgrind, many}, contender{name, headgateOnCallgrind, one})
		s.targets = append(s.targets, target{instructions, name + " × 24", alone, atMost, 80_000}, target{instructions, name, alone, atMost, 150_000})
	}
	add("mixed", work.Mixed, 2400)
	add("buckets", buckets, 2400)
	add("windows", work.ThreeOf("fixed_window"), 2400)
	// A node keeps reading back the calendar counters that have changed, to save them. Few users make that a small part.
	add("calendars", work.ThreeOf("calendar"), 24)
	return s
}
