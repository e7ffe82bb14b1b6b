package plan

import (
	"slices"
	"strings"
)

// attrSpellings has the attr names that a plan uses, by their lower case.
type attrSpellings map[string][]string

// AttrSpellings restores the case of an attr's name, for a transport that loses it, as HTTP headers do.
// A name that the plan does not use is in lower case.
func (p *Plan) AttrSpellings(name string) []string {
	lower := strings.ToLower(name)
	if spellings, used := p.attrs[lower]; used {
		return spellings
	}
	return []string{lower}
}

func spellingsIn(spec *Spec) attrSpellings {
	s := attrSpellings{}
	s.addMatches(spec.Allow...)
	s.addMatches(spec.Deny...)
	for i := range spec.Rules {
		rule := &spec.Rules[i]
		s.addFields(rule.By)
		s.addMatches(valueOr(rule.Match, Match{}), valueOr(rule.Count, Match{}))
		s.addMatches(rule.Except...)
		for j := range rule.Overrides {
			s.addMatches(rule.Overrides[j].Match)
		}
	}
	return s
}

func (s attrSpellings) addMatches(matches ...Match) {
	for i := range matches {
		s.addFields(matches[i].Present)
		s.addFields(matches[i].Absent)
		for name := range matches[i].Attrs {
			s.add(name)
		}
		for name := range valueOr(matches[i].Prefix, Prefix{}).Attrs {
			s.add(name)
		}
	}
}

func (s attrSpellings) addFields(fields []string) {
	for _, field := range fields {
		if name, ok := strings.CutPrefix(field, "attr."); ok {
			s.add(name)
		}
	}
}

// add passes over a name that has enough spellings to fill a check.
func (s attrSpellings) add(name string) {
	if lower := strings.ToLower(name); len(s[lower]) < MaxAttrs && !slices.Contains(s[lower], name) {
		s[lower] = append(s[lower], name)
	}
}
