package decisionlog

import (
	"cmp"
	"slices"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
)

const (
	// MaxSubjects is how many subjects a tally keeps. No count is then short by more than
	// 1/(MaxSubjects+1) of all that the tally counted.
	MaxSubjects = 50
	// pruneAt spreads the cost of pruning over many new subjects.
	pruneAt = 4 * MaxSubjects
)

// tally finds the most frequent subjects in bounded memory. It is a Misra-Gries summary that keeps
// each count's two bounds, so tallies of different nodes and minutes add up without losing either.
type tally struct {
	Total int64 `json:"total"`
	// Floor is the most that a subject without an entry can have.
	Floor   int64   `json:"floor,omitzero"`
	Entries []entry `json:"entries"`
	places  map[subjectID]int
}

// subjectID is a counter as one key uses it.
type subjectID struct {
	Counter limiter.ID `json:"counter"`
	Key     string     `json:"key"`
}

// entry says that a subject's true count is from Count to Count+Slack.
type entry struct {
	ID    subjectID `json:"id"`
	Count int64     `json:"count"`
	Slack int64     `json:"slack,omitzero"`
	Who   *identity `json:"who"`
	// example is one of the subject's rejected checks. The flush fills in Who from it, so that no check formats text.
	example *quota.Outcome
}

func (e *entry) atMost() int64 { return e.Count + e.Slack }

func (t *tally) count(id subjectID, example *quota.Outcome) {
	t.Total += example.Checks()
	if place, ok := t.places[id]; ok {
		t.Entries[place].Count += example.Checks()
		return
	}
	if len(t.Entries) >= pruneAt {
		t.prune()
	}
	t.admit(entry{ID: id, Count: example.Checks(), Slack: t.Floor, example: example})
}

func (t *tally) admit(e entry) {
	if t.places == nil {
		t.places = map[subjectID]int{}
	}
	t.places[e.ID] = len(t.Entries)
	t.Entries = append(t.Entries, e)
}

// add takes in another tally, and may leave more than MaxSubjects entries.
func (t *tally) add(other *tally) {
	for i := range t.Entries {
		t.Entries[i].Slack += other.Floor
	}
	for _, e := range other.Entries {
		if place, ok := t.places[e.ID]; ok {
			t.Entries[place].Count += e.Count
			t.Entries[place].Slack += e.Slack - other.Floor
		} else {
			e.Slack += t.Floor
			t.admit(e)
		}
	}
	t.Total += other.Total
	t.Floor += other.Floor
}

// prune keeps the MaxSubjects entries that may be largest. Among equals it keeps the older, whose
// counts are surer.
func (t *tally) prune() {
	if len(t.Entries) <= MaxSubjects {
		return
	}
	bounds := make([]int64, 0, pruneAt)
	for i := range t.Entries {
		bounds = append(bounds, t.Entries[i].atMost())
	}
	slices.SortFunc(bounds, func(a, b int64) int { return cmp.Compare(b, a) })
	t.Floor = bounds[MaxSubjects]
	equals := MaxSubjects - slices.Index(bounds, t.Floor)

	all := t.Entries
	t.Entries = all[:0]
	clear(t.places)
	for i := range all {
		if all[i].atMost() == t.Floor {
			equals--
		}
		if all[i].atMost() > t.Floor || all[i].atMost() == t.Floor && equals >= 0 {
			t.admit(all[i])
		}
	}
	clear(all[len(t.Entries):])
}
