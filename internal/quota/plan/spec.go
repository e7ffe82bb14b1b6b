// Package plan validates and compiles plans, and works out what a check asks of their counters.
// It keeps no state and reads no clock.
package plan

import (
	"time"

	"github.com/headgate-quota/headgate/internal/wire"
)

// Spec is a plan as its author wrote it. Defaults are not filled in, so it reads back unchanged.
type Spec struct {
	// What to do while Redis is down. Default local: each node enforces its share.
	OnStoreFailure string `json:"on_store_failure,omitzero" enums:"local,allow,deny"`
	// Answer an allowed check only once Kafka has acknowledged its record.
	Handoff *bool `json:"handoff,omitzero"`
	// Checks that fit any of these pass uncharged.
	Allow []Match `json:"allow,omitzero"`
	// Checks that fit any of these are refused, even if they are on the allow list.
	Deny  []Match    `json:"deny,omitzero"`
	Rules []RuleSpec `json:"rules"`
} // @name PlanSpec

// RuleSpec is one limit of a plan.
type RuleSpec struct {
	// Lower-case letters, digits, - and _; unique in the plan.
	Name  string `json:"name" validate:"required" example:"per-user"`
	Match *Match `json:"match,omitzero"`
	// Checks that fit any of these are left out.
	Except []Match `json:"except,omitzero"`
	Count  *Match  `json:"count,omitzero"`
	// One counter for each combination of these: user, ip, method, endpoint, attr.NAME.
	By []string `json:"by,omitzero" example:"user"`
	// Treat users and attrs that differ only in case, or in the spaces around them, as one.
	Fold *bool `json:"fold,omitzero"`
	// Default owner: each owner has its own counters. With tenant, they are shared by all keys whose plans
	// have a rule of this name and shape, and owners' deals do not apply.
	Scope string `json:"scope,omitzero" enums:"owner,tenant"`
	// How many bits of an IPv6 address make one subject. Default 64.
	IPv6Prefix *wire.Count `json:"ipv6_prefix,omitzero" swaggertype:"integer"`
	// Default token_bucket.
	Algorithm string `json:"algorithm,omitzero" enums:"token_bucket,leaky_bucket,warm_up,fixed_window,sliding_window,sliding_log,calendar,concurrency,breaker,waiting_room"`
	// Required, but a breaker has none.
	Limit *wire.Count `json:"limit,omitzero" swaggertype:"integer" format:"int64" example:"10"`
	// A duration or, for calendar, one of day, week, month and year.
	Period wire.Text `json:"period,omitzero" swaggertype:"string" example:"1s"`
	// A bucket's capacity. Default: the limit, or 1 for leaky_bucket.
	Burst *wire.Count `json:"burst,omitzero" swaggertype:"integer" format:"int64"`
	// Allow a check, with wait_ms, if its turn comes within this time.
	MaxWait *wire.Duration `json:"max_wait,omitzero" swaggertype:"string"`
	// Pass any cost on one token; later checks wait out the rest.
	Borrow *bool `json:"borrow,omitzero"`
	// How much steady use takes warm_up from a third of the rate to all of it.
	Warmup *wire.Duration `json:"warmup,omitzero" swaggertype:"string"`
	// How many cells a sliding_window has. Default 10.
	Cells *wire.Count `json:"cells,omitzero" swaggertype:"integer"`
	// The IANA zone of a calendar. Default UTC.
	Timezone string `json:"timezone,omitzero"`
	// The day on which a calendar month starts. Default 1.
	AnchorDay *wire.Count `json:"anchor_day,omitzero" swaggertype:"integer"`
	// When a concurrency slot or a breaker's probe ends if it is not settled, by default after 30s; and how long a
	// visitor stays in a waiting room after their last check, by default 5m.
	TTL *wire.Duration `json:"ttl,omitzero" swaggertype:"string"`
	GateSpec
	// Shut out a subject that this rule keeps rejecting.
	Ban *BanSpec `json:"ban,omitzero"`
	// Charge the check's units of this name in place of its cost.
	Unit string `json:"unit,omitzero"`
	// The first entry that fits says what a check is charged. If none does, it is charged its cost or unit.
	Price []Price `json:"price,omitzero"`
	// For a calendar without by: once the limit is used, draw on the owner's grants.
	Credits *bool `json:"credits,omitzero"`
	// For a calendar: how much more may be used in a cycle, once the limit and any credits are.
	Overage *wire.Count `json:"overage,omitzero" swaggertype:"integer" format:"int64"`
	// A shadow rule is counted and reported, but never rejects or delays.
	Mode string `json:"mode,omitzero" enums:"enforce,shadow"`
	// A leased rule spends slices of a hot counter in process. For token_bucket, fixed_window and calendar.
	Sync     string        `json:"sync,omitzero" enums:"exact,leased"`
	Adaptive *AdaptiveSpec `json:"adaptive,omitzero"`
	// Text returned with a rejection.
	Message string `json:"message,omitzero"`
	// The first unexpired one that matches sets the limit.
	Overrides []Override `json:"overrides,omitzero"`
} // @name Rule

// Match selects checks. Every field given must hold, by any one of its values.
type Match struct {
	// The owner of the key. Two owners may each have a user 42.
	Owner []wire.Identifier `json:"owner,omitzero" swaggertype:"array,string"`
	User  []wire.Identifier `json:"user,omitzero" swaggertype:"array,string"`
	// Addresses or CIDRs.
	IP []string `json:"ip,omitzero"`
	// In a rule or a deny entry, GET also covers HEAD.
	Method []string `json:"method,omitzero"`
	// Names or paths. In a path, * is one segment or the end of one, a final /** is any rest, and {id} is
	// one segment that becomes attr.id.
	Endpoint []string               `json:"endpoint,omitzero"`
	Attrs    map[string][]wire.Text `json:"attrs,omitzero"`
	Prefix   *Prefix                `json:"prefix,omitzero"`
	// What the check must have: user, ip, method, endpoint, attr.NAME.
	Present []string `json:"present,omitzero"`
	// What the check must lack.
	Absent []string  `json:"absent,omitzero"`
	Time   *Schedule `json:"time,omitzero"`
} // @name Match

// Schedule selects checks by when they are made. Every field given must hold. A span includes its start and not its end.
type Schedule struct {
	From  *time.Time `json:"from,omitzero" format:"date-time"`
	Until *time.Time `json:"until,omitzero" format:"date-time"`
	// The days on which a span starts: mon, tue, wed, thu, fri, sat, sun. Default: all.
	Days []string `json:"days,omitzero"`
	// It may run across midnight. Default: the whole day.
	Hours string `json:"hours,omitzero" example:"09:00-18:00"`
	// The IANA zone of days and hours. Default UTC.
	Timezone string `json:"timezone,omitzero"`
} // @name Schedule

// Prefix selects checks by how their values begin. Every field given must hold, by any one of its values.
type Prefix struct {
	User  []wire.Identifier      `json:"user,omitzero" swaggertype:"array,string"`
	Attrs map[string][]wire.Text `json:"attrs,omitzero"`
} // @name Prefix

// Allowance is a limit that takes the place of a rule's own.
type Allowance struct {
	// Required in an override. A deal may set only overage.
	Limit *wire.Count `json:"limit,omitzero" swaggertype:"integer" format:"int64"`
	// Default: as for the rule's algorithm.
	Burst *wire.Count `json:"burst,omitzero" swaggertype:"integer" format:"int64"`
	// For a calendar. Default: the rule's.
	Overage   *wire.Count `json:"overage,omitzero" swaggertype:"integer" format:"int64"`
	ExpiresAt *time.Time  `json:"expires_at,omitzero" format:"date-time"`
} // @name Allowance

// Override gives some checks another limit.
type Override struct {
	Match Match `json:"match" validate:"required"`
	Allowance
} // @name Override

// Price says what some checks are charged.
type Price struct {
	// Default: all checks.
	Match *Match `json:"match,omitzero"`
	// A weight for each unit, and for cost. The charge is the sum of each weight times the check's amount.
	Per Weights `json:"per" validate:"required" swaggertype:"object,integer"`
} // @name Price

// AdaptiveSpec lowers a rule's limit while the protected system reports distress.
type AdaptiveSpec struct {
	// The lowest that the limit falls. Default 1.
	Min           *wire.Count    `json:"min,omitzero" swaggertype:"integer" format:"int64"`
	TargetLatency *wire.Duration `json:"target_latency,omitzero" swaggertype:"string"`
	// A share from 0 to 1.
	MaxCPU *float64 `json:"max_cpu,omitzero"`
	// A share from 0 to 1.
	MaxMemory *float64 `json:"max_memory,omitzero"`
} // @name Adaptive
