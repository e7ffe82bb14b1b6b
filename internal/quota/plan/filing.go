package plan

import (
	"hash/maphash"
	"iter"
	"math"
	"slices"
)

// filer builds the indexes of a matchList, in time and memory that grow only with the size of its matches.
type filer struct {
	list    *matchList
	indexes map[field]*index
	known   map[lookup]bool
	// uses counts the matches that name each term, by its hash, which takes a fifth of the memory.
	uses map[uint64]int32
	seed maphash.Seed
}

// term is a key in the index of one field.
type term struct {
	field field
	key   string
}

// byPath is the choice to file a match under its patterns. Any other choice is the place of a condition.
const byPath = -1

func newMatchList(matches []*match) *matchList {
	if len(matches) == 0 {
		return nil
	}
	list := &matchList{matches: matches, timed: slices.ContainsFunc(matches, (*match).isTimed)}
	if len(matches) <= fewEnoughToScan {
		for i := range matches {
			list.unfiled = append(list.unfiled, i)
		}
		return list
	}
	f := filer{list: list, indexes: map[field]*index{}, known: map[lookup]bool{}, uses: map[uint64]int32{}, seed: maphash.MakeSeed()}
	for _, m := range matches {
		f.countUses(m)
	}
	for i, m := range matches {
		f.file(m, i)
	}
	for _, index := range f.indexes {
		index.sort()
	}
	return list
}

// choices gives the range of the ways to file a match.
func (m *match) choices() (first, end int) {
	if m.patterns != nil {
		first = byPath
	}
	return first, len(m.conditions)
}

// terms lists what a match is filed under by one choice. A subject that fits the match has one of them.
func (m *match) terms(choice int) iter.Seq[term] {
	return func(yield func(term) bool) {
		if choice == byPath {
			for i := range m.patterns {
				if !yield(term{field{kind: fieldPath}, m.patterns[i].key}) {
					return
				}
			}
			return
		}
		for _, set := range m.conditions[choice] {
			for _, key := range set.sorted {
				if set.prefixes {
					key += anyRest
				}
				if !yield(term{set.field, key}) {
					return
				}
			}
		}
	}
}

// countUses passes over a match that has only one choice. It will be filed there, however common its terms are.
func (f *filer) countUses(m *match) {
	first, end := m.choices()
	for choice := first; choice < end && end-first > 1; choice++ {
		for t := range m.terms(choice) {
			f.uses[maphash.Comparable(f.seed, t)]++
		}
	}
}

// rarest returns the choice whose most common term is the least common.
func (f *filer) rarest(m *match) int {
	first, end := m.choices()
	best, fewest := first, int32(math.MaxInt32)
	for choice := first; choice < end && end-first > 1; choice++ {
		var most int32
		for t := range m.terms(choice) {
			most = max(most, f.uses[maphash.Comparable(f.seed, t)])
		}
		if most < fewest {
			best, fewest = choice, most
		}
	}
	return best
}

func (f *filer) file(m *match, position int) {
	if first, end := m.choices(); first == end {
		f.list.unfiled = append(f.list.unfiled, position)
		return
	}
	choice := f.rarest(m)
	for t := range m.terms(choice) {
		f.indexOf(t.field).add(t.key, position)
	}
	if choice != byPath {
		f.lookInCaptures(m, m.conditions[choice][0].field)
	}
}

func (f *filer) indexOf(source field) *index {
	found := f.indexes[source]
	if found == nil {
		found = &index{}
		f.indexes[source] = found
		f.list.lookups = append(f.list.lookups, lookup{source, found})
	}
	return found
}

// lookInCaptures has an attr looked for in each segment from which one of the match's patterns captures it.
func (f *filer) lookInCaptures(m *match, attr field) {
	for i := range m.patterns {
		if segment, ok := m.patterns[i].capture(attr.name); ok {
			if l := (lookup{field{kind: fieldSegment, number: segment}, f.indexes[attr]}); !f.known[l] {
				f.known[l], f.list.lookups = true, append(f.list.lookups, l)
			}
		}
	}
}
