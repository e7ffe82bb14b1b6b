package plan

import (
	"cmp"
	"maps"
	"slices"
)

// matchList finds the first of many matches that a subject fits, without trying them all. Each match
// is filed under the values of its rarest condition, and is tried only for a subject that has one.
// A nil list fits nothing.
type matchList struct {
	matches []*match
	fields  []field
	// index and unfiled hold positions in matches, in order.
	index   map[term][]int
	unfiled []int
}

func compileMatchList(name string, specs []Match) (*matchList, error) {
	matches := make([]*match, len(specs))
	for i := range specs {
		var err error
		if matches[i], err = compileSelectiveMatch(&specs[i]); err != nil {
			return nil, withinItem(err, name, i)
		}
	}
	return newMatchList(matches), nil
}

func newMatchList(matches []*match) *matchList {
	if len(matches) == 0 {
		return nil
	}
	filings, uses := make([][][]term, len(matches)), map[term]int{}
	for i, m := range matches {
		filings[i] = m.filings()
		for _, t := range slices.Concat(filings[i]...) {
			uses[t]++
		}
	}
	list, fields := &matchList{matches: matches, index: map[term][]int{}}, map[field]bool{}
	for i := range matches {
		if len(filings[i]) == 0 {
			list.unfiled = append(list.unfiled, i)
			continue
		}
		for _, t := range rarest(filings[i], uses) {
			list.index[t], fields[t.field] = append(list.index[t], i), true
		}
	}
	list.fields = slices.Collect(maps.Keys(fields))
	return list
}

func rarest(filings [][]term, uses map[term]int) []term {
	mostUses := func(terms []term) (most int) {
		for _, t := range terms {
			most = max(most, uses[t])
		}
		return most
	}
	return slices.MinFunc(filings, func(a, b []term) int { return cmp.Compare(mostUses(a), mostUses(b)) })
}

// filings lists the ways to file a match. A subject that fits it has one of the terms of each.
func (m *match) filings() (filings [][]term) {
	for _, c := range m.conditions {
		var terms []term
		for _, set := range c {
			for _, f := range m.sources(set.field) {
				for _, value := range set.sorted {
					terms = append(terms, term{f, value})
				}
			}
		}
		filings = append(filings, terms)
	}
	var paths []term
	for _, p := range m.patterns {
		if p.literal == "" {
			return filings
		}
		paths = append(paths, term{field{kind: fieldPath}, p.literal})
	}
	if paths != nil {
		filings = append(filings, paths)
	}
	return filings
}

// sources says where a field's value is to be found before the match has captured anything.
func (m *match) sources(f field) []field {
	sources := []field{f}
	for _, p := range m.patterns {
		if index, ok := p.capture(f.name); ok {
			if segment := (field{kind: fieldSegment, number: index}); !slices.Contains(sources, segment) {
				sources = append(sources, segment)
			}
		}
	}
	return sources
}

// first returns the position of the first usable match that the subject fits.
func (l *matchList) first(subject binding, usable func(position int) bool) (int, bool) {
	if l == nil {
		return 0, false
	}
	best := len(l.matches)
	try := func(positions []int) {
		for _, i := range positions {
			if i >= best {
				return
			}
			if _, fits := l.matches[i].test(subject); fits && usable(i) {
				best = i
			}
		}
	}
	for _, f := range l.fields {
		try(l.index[term{f, subject.value(f)}])
	}
	try(l.unfiled)
	return best, best < len(l.matches)
}

func (l *matchList) fits(subject binding) bool {
	_, ok := l.first(subject, func(int) bool { return true })
	return ok
}
