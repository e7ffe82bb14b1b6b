package plan

// matchList finds the first of many matches that a subject fits, without trying them all. Each match
// is filed under the values of its rarest condition, and is tried only for a subject that has one.
// A nil list fits nothing.
type matchList struct {
	matches []*match
	lookups []lookup
	// unfiled holds the positions of the matches that are always tried.
	unfiled []int
	timed   bool
}

func (l *matchList) isTimed() bool { return l != nil && l.timed }

// lookup says which of a subject's values to look for in an index of matches.
type lookup struct {
	source field
	index  *index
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

// first returns the position of the first usable match that the subject fits.
func (l *matchList) first(subject binding, usable func(position int) bool) (int, bool) {
	if l == nil {
		return 0, false
	}
	for _, i := range l.candidates(make([]int, 0, 16), &subject) {
		if bound := subject; l.matches[i].bind(&bound) && usable(i) {
			return i, true
		}
	}
	return 0, false
}

func (l *matchList) candidates(found []int, subject *binding) []int {
	if l.lookups == nil {
		return l.unfiled
	}
	for i := range l.lookups {
		source, index := l.lookups[i].source, l.lookups[i].index
		found = index.find(found, subject.value(source))
		if alias := subject.alias(source); alias != "" {
			found = index.find(found, alias)
		}
	}
	return inOrder(append(found, l.unfiled...))
}

func (l *matchList) fits(subject binding) bool {
	_, ok := l.first(subject, func(int) bool { return true })
	return ok
}

// exempts is fits for an allow list or exceptions. A second spelling must never earn an exemption, so
// it takes no alias, and the path must fit both as it is being read and as it was written.
func (l *matchList) exempts(subject binding) bool {
	subject.aliases, subject.asWritten = 0, true
	return l.fits(subject) || subject.reading != nil && l.namesSeparators(&subject)
}

// namesSeparators reports whether the clean path fits a pattern such as /repos/a%2Fb/**. Its author has
// said how their app reads such a path, and no other reading would fit it. They have not said where dots lead.
func (l *matchList) namesSeparators(subject *binding) bool {
	if subject.Endpoint.dotted {
		return false
	}
	clean := binding{Subject: subject.Subject, memo: subject.memo, clock: subject.clock, asWritten: true}
	_, ok := l.first(clean, func(i int) bool {
		bound := clean
		return l.matches[i].bind(&bound) && bound.patterns[0] != nil && hasSeparators(bound.patterns[0].written)
	})
	return ok
}
