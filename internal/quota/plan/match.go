package plan

import (
	"slices"
	"strings"
)

// fewEnoughToScan is how many patterns or matches are quicker to try in turn than to look up.
const fewEnoughToScan = 4

// match is a compiled Match.
type match struct {
	patterns []pattern
	// paths finds patterns. It is nil if they are few.
	paths           *index
	conditions      []condition
	present, absent []field
	schedule        *schedule
}

// condition holds if any of its fields has one of the values beside it. Only a list of networks
// needs more than one field: one for each prefix length. Folded values have a set of their own.
type condition []valueSet

type valueSet struct {
	field  field
	sorted []string
	// prefixes says that a value need only begin with one of them. None then begins with another.
	prefixes bool
	// folded says that these are not the plan's own spellings, so only an alias may fit them.
	folded bool
}

func (s *valueSet) has(value string) bool {
	after, found := slices.BinarySearch(s.sorted, value)
	return found || s.prefixes && after > 0 && strings.HasPrefix(value, s.sorted[after-1])
}

func (c condition) holds(subject *binding) bool {
	for i := range c {
		if set := &c[i]; !set.folded && set.has(subject.value(set.field)) || subject.aliases != 0 && set.has(subject.alias(set.field)) {
			return true
		}
	}
	return false
}

// bind reports whether the subject fits. If so, it gives it whatever the first pattern that fits has captured.
func (m *match) bind(subject *binding) bool {
	switch {
	case m.patterns == nil:
		return m.holds(subject)
	case m.paths != nil:
		candidates := inOrder(m.paths.find(make([]int, 0, 16), subject.path().key))
		return slices.ContainsFunc(candidates, func(i int) bool { return m.bindPattern(subject, &m.patterns[i]) })
	}
	for i := range m.patterns {
		if m.bindPattern(subject, &m.patterns[i]) {
			return true
		}
	}
	return false
}

func (m *match) bindPattern(subject *binding, p *pattern) bool {
	if !p.matches(subject.path()) || subject.asWritten && !p.fitsAsWritten(subject.Endpoint.written) {
		return false
	}
	before := subject.patterns
	if subject.patterns = [...]*pattern{p, before[0], before[1]}; m.holds(subject) {
		return true
	}
	subject.patterns = before
	return false
}

func (m *match) holds(subject *binding) bool {
	for _, c := range m.conditions {
		if !c.holds(subject) {
			return false
		}
	}
	for _, f := range m.present {
		if !subject.has(f) {
			return false
		}
	}
	if len(m.absent) > 0 && slices.ContainsFunc(m.absent, subject.has) {
		return false
	}
	return m.schedule == nil || m.schedule.holds(subject.clock)
}

func (m *match) isTimed() bool { return m != nil && m.schedule != nil }

func (m *match) namesMethod(method string) bool {
	return slices.ContainsFunc(m.conditions, func(c condition) bool { return c[0].field.kind == fieldMethod && c[0].has(method) })
}
