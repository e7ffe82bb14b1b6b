package algorithm

import "time"

// A gate is an algorithm that holds checks back for some other cause than a rate: a ban, a breaker or a waiting room.
// It sets Algorithm.Refusal, and the last number of its Detail is one of these.
const (
	// Stranger says that the gate keeps nothing about this subject or visitor.
	Stranger = iota
	// Known says that it did before this check, and Newcomer that it does since.
	Known
	Newcomer
)

// Gate has the settings that only gates use. It is shared, and never changed.
type Gate struct {
	// Lengths are those of a subject's bans, in turn.
	Lengths []time.Duration `json:"lengths,omitzero"`

	MinCalls int64 `json:"min_calls,omitzero"`
	// The shares are in millionths, and 0 is never reached.
	ErrorShare int64         `json:"error_share,omitzero"`
	SlowShare  int64         `json:"slow_share,omitzero"`
	Slow       time.Duration `json:"slow,omitzero"`
	OpenFor    time.Duration `json:"open_for,omitzero"`

	// OpensAt is in Unix microseconds.
	OpensAt  int64 `json:"opens_at,omitzero"`
	MaxQueue int64 `json:"max_queue,omitzero"`
}

// Witness is a Counter that is also changed by checks that it is not charged for.
type Witness interface {
	// Begin starts each step on the counter, and takes the claim's Other.
	Begin(other [16]byte)
	// Witness ends a check that is no dry run, and reports whether it has changed the counter.
	Witness(now int64, rule *Rule, refusals Refusals) bool
}

// Refusals say who has refused a check: the witness's own claim, and the one on the counter that its Other names.
type Refusals struct{ Own, Other bool }

const second, day = 1_000_000, 24 * 3600 * 1_000_000

func presence(known, arrived bool) int64 {
	switch {
	case arrived:
		return Newcomer
	case known:
		return Known
	}
	return Stranger
}
