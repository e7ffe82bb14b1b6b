package plansync

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// mark is a block or an override, in the wide sense: something that support adds to a plan or an owner by hand.
type mark struct {
	what  string
	value any
	// ends is nil for one that lasts.
	ends   *time.Time
	digest string
}

func newMark(what string, value any, ends *time.Time) mark {
	return mark{what: what, value: value, ends: ends, digest: wire.Tag(what, value)}
}

// String is JSON, which can be pasted into a file of either format.
func (m mark) String() string {
	text, _ := wire.Encode(m.value) // it was decoded from JSON
	return fmt.Sprintf("%s: %s", m.what, text)
}

func marksOfPlan(spec *plan.Spec) (marks []mark) {
	for _, entry := range spec.Deny {
		var ends *time.Time
		if entry.Time != nil {
			ends = entry.Time.Until
		}
		marks = append(marks, newMark("a deny entry", entry, ends))
	}
	for _, rule := range spec.Rules {
		for _, override := range rule.Overrides {
			marks = append(marks, newMark("an override of "+rule.Name, override, override.ExpiresAt))
		}
	}
	return marks
}

func marksOfOwner(terms *plan.Terms) (marks []mark) {
	for rule, limit := range terms.Limits {
		marks = append(marks, newMark("its own limit for "+rule, limit, limit.ExpiresAt))
	}
	if terms.Suspended {
		marks = append(marks, newMark("suspended", true, nil))
	}
	slices.SortFunc(marks, func(a, b mark) int { return strings.Compare(a.what, b.what) })
	return marks
}

// withoutRegrouped drops the deny entries whose users or addresses the files all block too, in whichever entries and order.
func withoutRegrouped(losses, wanted []mark) []mark {
	if len(losses) == 0 {
		return nil
	}
	blocked := map[[2]string]bool{}
	for _, m := range wanted {
		for _, block := range m.singleBlocks() {
			blocked[block] = true
		}
	}
	return slices.DeleteFunc(losses, func(m mark) bool {
		blocks := m.singleBlocks()
		return len(blocks) > 0 && !slices.ContainsFunc(blocks, func(block [2]string) bool { return !blocked[block] })
	})
}

// singleBlocks pairs each user of a deny entry, or else each address, with a digest of the entry's other fields.
func (m mark) singleBlocks() (blocks [][2]string) {
	rest, _ := m.value.(plan.Match)
	field, values := "user", namesOf(rest.User, func(user *wire.Identifier) string { return string(*user) })
	if rest.User = nil; len(values) == 0 {
		field, values, rest.IP = "ip", rest.IP, nil
	}
	digest := wire.Tag(field, rest)
	for _, value := range values {
		blocks = append(blocks, [2]string{digest, value})
	}
	return blocks
}

// digests is a set. As text, it is sorted and has spaces between its members.
type digests map[string]bool

func digestsOf(marks []mark) digests {
	set := make(digests, len(marks))
	for _, m := range marks {
		set[m.digest] = true
	}
	return set
}

func parseDigests(text string) digests {
	set := digests{}
	for digest := range strings.FieldsSeq(text) {
		set[digest] = true
	}
	return set
}

func (d digests) String() string { return strings.Join(slices.Sorted(maps.Keys(d)), " ") }
