package plan

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

func compileMatch(spec *Match) (*match, error) {
	m, prefix, user := &match{}, valueOr(spec.Prefix, Prefix{}), field{kind: fieldUser}
	return m, cmp.Or(
		addCondition(m, "owner", spec.Owner, valueSet{field: field{kind: fieldOwner}}, parseValue),
		addCondition(m, "user", spec.User, valueSet{field: user}, parseValue),
		m.addNetworks(spec.IP),
		addCondition(m, "method", spec.Method, valueSet{field: field{kind: fieldMethod}}, parseMethodValue),
		m.addPatterns(spec.Endpoint),
		m.addAttrs(spec.Attrs, false, parseValue),
		requireSomePrefix(spec.Prefix),
		within(addCondition(m, "user", prefix.User, valueSet{field: user, prefixes: true}, parsePrefix), "prefix"),
		within(m.addAttrs(prefix.Attrs, true, parsePrefix), "prefix"),
		parseList(&m.present, "present", spec.Present, parseField),
		parseList(&m.absent, "absent", spec.Absent, parseField),
		within(m.addSchedule(spec.Time), "time"),
	)
}

// compileSelectiveMatch refuses an empty match, which in a list would catch every check by accident.
func compileSelectiveMatch(spec *Match) (*match, error) {
	m, err := compileMatch(spec)
	if err == nil && len(m.patterns)+len(m.conditions)+len(m.present)+len(m.absent) == 0 && m.schedule == nil {
		return nil, fault.At("", "an empty match would fit every check; give it owner, user, ip, method, endpoint, attrs, prefix, present, absent or time")
	}
	return m, err
}

func requireSomePrefix(prefix *Prefix) error {
	if prefix != nil && prefix.User == nil && len(prefix.Attrs) == 0 {
		return invalid("prefix", "is empty; leave it out or give it user or attrs")
	}
	return nil
}

func (m *match) addPatterns(texts []string) error {
	if err := parseList(&m.patterns, "endpoint", texts, parsePattern); err != nil || len(texts) <= fewEnoughToScan {
		return err
	}
	m.paths = &index{entries: make(entries, 0, len(texts))}
	for i := range m.patterns {
		m.paths.add(m.patterns[i].key, i)
	}
	m.paths.sort()
	return nil
}

func (m *match) addAttrs(attrs map[string][]wire.Text, prefixes bool, parse func(string) (string, error)) error {
	if len(attrs) == 0 {
		return nil
	}
	m.conditions = slices.Grow(m.conditions, len(attrs))
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		if !validLabel(name) {
			return within(badValue(name, "must be a name of up to 128 characters"), "attrs")
		}
		values := attrs[name]
		if values == nil {
			values = []wire.Text{} // a null list must not pass for a field that was left out
		}
		if err := addCondition(m, name, values, valueSet{field: field{kind: fieldAttr, name: name}, prefixes: prefixes}, parse); err != nil {
			return within(err, "attrs")
		}
	}
	return nil
}

func addCondition[S ~string](m *match, name string, values []S, set valueSet, parse func(string) (string, error)) error {
	if err := parseList(&set.sorted, name, values, parse); err != nil || values == nil {
		return err
	}
	set.sort()
	m.conditions = append(m.conditions, condition{set})
	return nil
}

// sort also drops the values that add nothing: repeats, and the prefix bot-1 beside bot-.
func (s *valueSet) sort() {
	slices.Sort(s.sorted)
	kept := s.sorted[:1]
	for _, value := range s.sorted[1:] {
		if last := kept[len(kept)-1]; value != last && (!s.prefixes || !strings.HasPrefix(value, last)) {
			kept = append(kept, value)
		}
	}
	s.sorted = kept
}

func (m *match) addNetworks(texts []string) error {
	var networks []netip.Prefix
	if err := parseList(&networks, "ip", texts, parseNetworkValue); err != nil || texts == nil {
		return err
	}
	var c condition
	for _, network := range networks {
		f := field{kind: fieldNetwork, number: network.Bits()}
		i := slices.IndexFunc(c, func(set valueSet) bool { return set.field.number == f.number })
		if i < 0 {
			i, c = len(c), append(c, valueSet{field: f})
		}
		c[i].sorted = append(c[i].sorted, networkText(network.Addr(), network.Bits()))
	}
	for i := range c {
		c[i].sort()
	}
	m.conditions = append(m.conditions, slices.Clone(c)) // without the spare room that append has left
	return nil
}

// addFoldedValues lets the folded form of a subject fit a value that the plan spells with capitals.
func (m *match) addFoldedValues() {
	for i, c := range m.conditions {
		if !c[0].field.folds() {
			continue
		}
		if folded := c[0].foldedValues(); folded.sorted != nil {
			folded.sort()
			m.conditions[i] = condition{c[0], folded}
		}
	}
}

// foldedValues leaves out the values that folding does not change.
func (s *valueSet) foldedValues() valueSet {
	set, foldValue := valueSet{field: s.field, prefixes: s.prefixes, folded: true}, fold
	if s.prefixes {
		foldValue = foldPrefix
	}
	for _, value := range s.sorted {
		if folded := foldValue(value); folded != value {
			set.sorted = append(set.sorted, folded)
		}
	}
	return set
}

func parseList[S ~string, T any](into *[]T, name string, values []S, parse func(string) (T, error)) (err error) {
	if values == nil {
		return nil
	}
	if len(values) == 0 {
		return invalid(name, "is an empty list, which nothing would fit; leave it out or give it a value")
	}
	*into = make([]T, len(values))
	for i, value := range values {
		if (*into)[i], err = parse(string(value)); err != nil {
			return withinItem(err, name, i)
		}
	}
	return nil
}

func parseValue(value string) (string, error) {
	if value == "" || len(value) > MaxLongValueSize {
		return "", badValue(value, "must be 1 byte to 8 KiB; absent matches a missing value")
	}
	return ShortForm(value), nil
}

func parsePrefix(value string) (string, error) {
	if value == "" || len(value) > keptOfLongValue {
		return "", badValue(value, "must be 1 to %d bytes; present matches any value", keptOfLongValue)
	}
	return value, nil
}

func parseMethodValue(text string) (string, error) {
	method := ParseMethod(text)
	if method == "" || len(method) > MaxValueSize {
		return "", badValue(method, "must be 1 to 1,024 bytes; absent matches a missing value")
	}
	return method, nil
}

func parseNetworkValue(text string) (netip.Prefix, error) {
	network, ok := parseNetwork(text)
	if !ok {
		return network, badValue(text, "is not an address or a CIDR")
	}
	return network, nil
}
