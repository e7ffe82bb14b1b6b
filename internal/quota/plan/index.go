package plan

import (
	"cmp"
	"slices"
	"sort"
	"strings"
)

// The wildcards in a key. Neither byte occurs in UTF-8, so they sort after all text.
const (
	// anyRest ends a key, and stands for whatever follows.
	anyRest = "\xfe"
	// restOfSegment stands for all up to the next slash.
	restOfSegment = "\xff"
)

// index finds the keys that a value may fit, without looking at the others.
type index struct {
	entries      entries
	hasWildcards bool
}

// entries are sorted by key. Keys that begin alike lie side by side, so the list can be searched like a
// tree with a branch at every byte, and needs no memory for the branches.
type entries []entry

type entry struct {
	key string
	// position is that of the pattern or the match that was filed under the key.
	position int
}

func (x *index) add(key string, position int) {
	x.entries = append(x.entries, entry{key, position})
	x.hasWildcards = x.hasWildcards || firstWildcard(key) >= 0
}

// sort must follow the last add.
func (x *index) sort() {
	slices.SortFunc(x.entries, func(a, b entry) int { return cmp.Or(strings.Compare(a.key, b.key), a.position-b.position) })
	x.entries = slices.Compact(x.entries)
}

func firstWildcard(key string) int {
	for i := range len(key) {
		if key[i] >= anyRest[0] {
			return i
		}
	}
	return -1
}

// find appends the position of every key that the value fits. It may add a few that it does not fit.
func (x *index) find(found []int, value string) []int {
	if x.hasWildcards {
		return x.entries.descend(found, 0, value)
	}
	i := sort.Search(len(x.entries), func(i int) bool { return x.entries[i].key >= value })
	for ; i < len(x.entries) && x.entries[i].key == value; i++ {
		found = append(found, x.entries[i].position)
	}
	return found
}

// descend takes entries whose keys agree before the byte at depth, and what is left of the value there.
func (e entries) descend(found []int, depth int, value string) []int {
	for ; len(e) > 1; depth, value = depth+1, value[1:] {
		text, rests, segments := e.splitWildcards(depth)
		found = rests.appendTo(found)
		if len(segments) > 0 {
			found = segments.descend(found, depth+1, value[segmentEnd(value):])
		}
		if value == "" {
			return text[:text.from(depth, 0)].appendTo(found)
		}
		e = text[text.from(depth, int(value[0])):text.from(depth, int(value[0])+1)]
	}
	return e.appendTo(found)
}

// splitWildcards parts the entries by what their keys have at depth. Keys that have ended count as text.
func (e entries) splitWildcards(depth int) (text, rests, segments entries) {
	firstRest, firstSegment := e.from(depth, int(anyRest[0])), e.from(depth, int(restOfSegment[0]))
	return e[:firstRest], e[firstRest:firstSegment], e[firstSegment:]
}

// from is the place of the first entry whose key has this byte at depth, or a later one.
func (e entries) from(depth, lowest int) int {
	reached := func(i int) bool { return depth < len(e[i].key) && int(e[i].key[depth]) >= lowest }
	switch {
	case len(e) == 0 || reached(0):
		return 0
	case !reached(len(e) - 1):
		return len(e)
	}
	return sort.Search(len(e), reached)
}

func (e entries) appendTo(found []int) []int {
	for i := range e {
		found = append(found, e[i].position)
	}
	return found
}

func segmentEnd(path string) int {
	if end := strings.IndexByte(path, '/'); end >= 0 {
		return end
	}
	return len(path)
}

// inOrder sorts what find has found, and drops repeats.
func inOrder(positions []int) []int {
	slices.Sort(positions)
	return slices.Compact(positions)
}
