package plan

import (
	"cmp"
	"maps"
	"slices"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// match is a compiled Match.
type match struct {
	patterns        []*pattern
	conditions      []condition
	present, absent []field
}

// condition holds if any of its fields has one of the values beside it. Only a list of networks
// needs more than one field: one for each prefix length.
type condition []valueSet

type valueSet struct {
	field  field
	sorted []string
}

// term is one value of one field.
type term struct {
	field field
	value string
}

func (c condition) holds(subject binding) bool {
	return slices.ContainsFunc(c, func(set valueSet) bool {
		_, found := slices.BinarySearch(set.sorted, subject.value(set.field))
		return found
	})
}

// test returns the subject with whatever the match captured.
func (m *match) test(subject binding) (binding, bool) {
	if m.patterns == nil {
		return subject, m.holds(subject)
	}
	for _, p := range m.patterns {
		if bound := subject.with(p); p.matches(subject.Endpoint) && m.holds(bound) {
			return bound, true
		}
	}
	return subject, false
}

func (m *match) holds(subject binding) bool {
	has := func(f field) bool { return subject.value(f) != "" }
	return !slices.ContainsFunc(m.conditions, func(c condition) bool { return !c.holds(subject) }) &&
		!slices.ContainsFunc(m.present, func(f field) bool { return !has(f) }) &&
		!slices.ContainsFunc(m.absent, has)
}

func compileMatch(spec *Match) (*match, error) {
	m := &match{}
	err := cmp.Or(
		addCondition(m, "user", spec.User, exactTerm(field{kind: fieldUser})),
		addCondition(m, "ip", spec.IP, networkTerm),
		addCondition(m, "method", spec.Method, methodTerm),
		parseList(&m.patterns, "endpoint", spec.Endpoint, parsePattern),
		m.addAttrs(spec.Attrs),
		parseList(&m.present, "present", spec.Present, parseField),
		parseList(&m.absent, "absent", spec.Absent, parseField),
	)
	return m, err
}

// compileSelectiveMatch refuses an empty match, which in a list would catch every check by accident.
func compileSelectiveMatch(spec *Match) (*match, error) {
	m, err := compileMatch(spec)
	if err == nil && len(m.patterns)+len(m.conditions)+len(m.present)+len(m.absent) == 0 {
		return nil, fault.At("", "an empty match would fit every check; give it user, ip, method, endpoint, attrs, present or absent")
	}
	return m, err
}

func (m *match) addAttrs(attrs map[string][]wire.Text) error {
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		if !validLabel.MatchString(name) {
			return within(badValue(name, "must be a name of up to 128 characters"), "attrs")
		}
		// A null list must not pass for a field that was left out.
		values := append([]wire.Text{}, attrs[name]...)
		if err := addCondition(m, name, values, exactTerm(field{kind: fieldAttr, name: name})); err != nil {
			return within(err, "attrs")
		}
	}
	return nil
}

func addCondition[S ~string](m *match, name string, values []S, parse func(string) (term, error)) error {
	var terms []term
	if err := parseList(&terms, name, values, parse); err != nil || terms == nil {
		return err
	}
	byField := map[field][]string{}
	for _, t := range terms {
		byField[t.field] = append(byField[t.field], t.value)
	}
	var c condition
	for f, values := range byField {
		slices.Sort(values)
		c = append(c, valueSet{f, values})
	}
	m.conditions = append(m.conditions, c)
	return nil
}

func parseList[S ~string, T any](into *[]T, name string, values []S, parse func(string) (T, error)) error {
	if values != nil && len(values) == 0 {
		return invalid(name, "is an empty list, which nothing would fit; leave it out or give it a value")
	}
	for i, value := range values {
		parsed, err := parse(string(value))
		if err != nil {
			return withinItem(err, name, i)
		}
		*into = append(*into, parsed)
	}
	return nil
}

func exactTerm(f field) func(string) (term, error) {
	return func(value string) (term, error) {
		if value == "" || len(value) > MaxValueSize {
			return term{}, badValue(value, "must be 1 to 1,024 bytes; absent matches a missing value")
		}
		return term{f, value}, nil
	}
}

func methodTerm(text string) (term, error) {
	return exactTerm(field{kind: fieldMethod})(ParseMethod(text))
}

func networkTerm(text string) (term, error) {
	network, ok := parseNetwork(text)
	if !ok {
		return term{}, badValue(text, "is not an address or a CIDR")
	}
	return term{field{kind: fieldNetwork, number: network.Bits()}, networkText(network.Addr(), network.Bits())}, nil
}
