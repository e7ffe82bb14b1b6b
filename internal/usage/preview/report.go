package preview

import (
	"time"

	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

// Request asks what a change of plan would do.
type Request struct {
	// The draft, as PUT /v1/plans/{name} takes it.
	Plan *catalog.Plan `json:"plan" validate:"required"`
} // @name PreviewRequest

// The values of Report.Status.
const (
	replayed        = "replayed"
	nothingRecorded = "nothing_recorded"
	recordingOff    = "recording_off"
)

// Report compares today's plan with a draft, on the same recorded checks.
type Report struct {
	// Unless it is replayed, the figures are zero and the lists empty.
	Status string `json:"status" validate:"required" enums:"replayed,nothing_recorded,recording_off"`
	// Why nothing was replayed, as a sentence.
	Note string `json:"note,omitzero"`
	Span *Span  `json:"span,omitzero"`
	// The checks after the lead-in. Every figure below is about these.
	Compared int64 `json:"compared" validate:"required" format:"int64"`
	// What was really rejected, by all rules and under the plan of the time.
	Live    Rejections `json:"live" validate:"required"`
	Current Rejections `json:"current" validate:"required"`
	Draft   Rejections `json:"draft" validate:"required"`
	// The draft's rules in its order, then those that it removes.
	Rules []RuleReport `json:"rules" validate:"required"`
	// The width of a point of the series.
	StepMs int64 `json:"step_ms" validate:"required" format:"int64"`
	// Oldest first. Time that was not compared has no points.
	Series []Point `json:"series" validate:"required"`
	// The 50 that the draft hits hardest, of the subjects that it rejects and today's plan never does.
	NewlyHit []Subject `json:"newly_hit" validate:"required"`
	// How many such subjects there are in all.
	NewlyHitCount int `json:"newly_hit_count" validate:"required"`
} // @name Preview

// Span is what was replayed.
type Span struct {
	From time.Time `json:"from" validate:"required" format:"date-time"`
	To   time.Time `json:"to" validate:"required" format:"date-time"`
	// How many unbroken stretches lie between the two. Heavy traffic has several, with gaps.
	Stretches int `json:"stretches" validate:"required"`
	// Their length together.
	RecordedMs int64 `json:"recorded_ms" validate:"required" format:"int64"`
	// The checks in them, lead-in included.
	Checks int64 `json:"checks" validate:"required" format:"int64"`
	// The start of a stretch that follows a gap only fills the counters, for this long.
	LeadInMs int64 `json:"lead_in_ms" validate:"required" format:"int64"`
} // @name PreviewSpan

// Rejections is how many of the compared checks were rejected.
type Rejections struct {
	Rejected int64 `json:"rejected" validate:"required" format:"int64"`
	// From 0 to 1.
	Share float64 `json:"share" validate:"required"`
	// In a plan's total: the enforced rules that it leaves out, because they could not be judged.
	NotJudged []string `json:"not_judged,omitzero"`
} // @name PreviewRejections

// RuleReport is the rule of one name, in either plan or both.
type RuleReport struct {
	Name string `json:"name" validate:"required"`
	// Absent if today's plan has no such rule.
	Current *RuleResult `json:"current,omitzero"`
	// Absent if the draft has no such rule.
	Draft      *RuleResult `json:"draft,omitzero"`
	Suggestion *Suggestion `json:"suggestion,omitzero"`
} // @name PreviewRule

// RuleResult is what one rule did in the replay.
type RuleResult struct {
	// A rule that is not judged rejects nothing in the replay.
	Judged bool `json:"judged" validate:"required"`
	// Why it is not judged, as a sentence.
	Reason string `json:"reason,omitzero"`
	// The rule counted reservations as they were estimated, not as they were settled.
	Estimated bool `json:"estimated,omitzero"`
	// Its rejections are those that it would make, and are not in the plan's total.
	Shadow bool `json:"shadow,omitzero"`
	// The compared checks that it applied to.
	Checks int64 `json:"checks" validate:"required" format:"int64"`
	Rejections
} // @name PreviewRuleResult

// Suggestion is a limit for the draft's rule.
type Suggestion struct {
	// The peak plus 30%, rounded up.
	Limit int64 `json:"limit" validate:"required" format:"int64"`
	// The most that one subject asked for within one period of the rule, rejected checks included.
	Peak int64 `json:"peak" validate:"required" format:"int64"`
	// Whose peak it is. The subject is empty for a rule without by, and the owner for one that all owners share.
	Owner   string `json:"owner" validate:"required"`
	Subject string `json:"subject" validate:"required"`
	// How many subjects were seen.
	Subjects int `json:"subjects" validate:"required"`
	// The peak that 95% of them stayed within, and that plus 30%: a limit that abusers do not set.
	TypicalPeak  int64 `json:"typical_peak" validate:"required" format:"int64"`
	TypicalLimit int64 `json:"typical_limit" validate:"required" format:"int64"`
} // @name PreviewSuggestion

// Point is one step of the chart.
type Point struct {
	At              time.Time `json:"at" validate:"required" format:"date-time"`
	Checks          int64     `json:"checks" validate:"required" format:"int64"`
	CurrentRejected int64     `json:"current_rejected" validate:"required" format:"int64"`
	DraftRejected   int64     `json:"draft_rejected" validate:"required" format:"int64"`
} // @name PreviewPoint

// Subject is someone whom the draft would reject.
type Subject struct {
	Owner string `json:"owner" validate:"required"`
	// Empty for the deny list.
	Rule string `json:"rule" validate:"required"`
	// Such as "user=42". Empty for a rule with one counter for each owner.
	Subject  string `json:"subject" validate:"required"`
	Rejected int64  `json:"rejected" validate:"required" format:"int64"`
} // @name PreviewSubject
