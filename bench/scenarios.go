package main

import "github.com/headgate-quota/headgate/bench/internal/work"

// scenario is one comparison. Its contenders take turns, round after round.
type scenario struct {
	name, about string
	optional    bool
	contenders  []contender
	targets     []target
}

// contender is a server and the work it is given.
type contender struct {
	name string
	kind kind
	work work.Work
}

var (
	spread   = work.Work{Users: 100_000, Keys: 1, Connections: 64, Batch: 1}
	batched  = work.Work{Users: 100_000, Keys: 1, Connections: 64, Batch: 100}
	serial   = work.Work{Users: 100_000, Keys: 1, Connections: 1, Batch: 1}
	manyKeys = work.Work{Users: 100_000, Keys: 10_000, Connections: 64, Batch: 1}
	tenfold  = work.Work{Users: 1_000_000, Keys: 100_000, Connections: 64, Batch: 1}
	flood    = work.Work{Users: 16, Keys: 1, Connections: 64, Batch: 1, Flood: true}
	leased   = work.Work{Users: 16, Keys: 1, Connections: 64, Batch: 1, Leased: true}
)

var scenarios = []scenario{
	{
		name: "exact", about: "exact limits on Redis, 100,000 users",
		contenders: []contender{
			{"headgate", headgateOnRedis, spread},
			{"floor", ginFloor, spread},
			{"redis_rate", ginRedisRate, spread},
			{"envoy", envoyRatelimit, spread},
		},
		targets: []target{
			{checkRate, "headgate", "floor", atLeast, 0.65},
			{checkRate, "headgate", "redis_rate", atLeast, 2.5},
			{redisCPU, "headgate", "redis_rate", atMost, 0.2},
			{checkRate, "headgate", "envoy", atLeast, 2},
			{p99, "headgate", "envoy", under, 1},
		},
	},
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
		name: "batch", about: "100 checks a request, against the floor's one",
		contenders: []contender{
			{"embedded", headgateEmbedded, batched},
			{"on Redis", headgateOnRedis, batched},
			{"floor", ginFloor, spread},
		},
		targets: []target{
			{checkRate, "embedded", "floor", atLeast, 8},
			{checkRate, "on Redis", "floor", atLeast, 1.5},
		},
	},
	{
		name: "serial", about: "one connection, three rules against a single redis_rate call",
		contenders: []contender{{"headgate", headgateOnRedis, serial}, {"redis_rate", ginRedisRateOnce, serial}},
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
			{bucketBytes, "tenfold", alone, under, 200},
			{peakMemory, "tenfold", alone, under, 400},
		},
	},
}
