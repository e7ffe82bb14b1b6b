package planimport

import (
	"slices"
	"strings"
)

// sharpen keeps a loose pattern from taking what its regular expression would not. ^/users/\d+$ becomes /users/*, and must still
// leave /users/search to a later choice that names it.
func (d *draft) sharpen(list []choice) (sharp []choice) {
	// sharp is in reverse until the end.
	for _, c := range slices.Backward(list) {
		regex := c.loose
		c.loose = nil
		var first []choice
		for _, misfit := range d.misfits(regex, c.region, sharp) {
			for i := len(sharp) - 1; i >= 0 && d.err == nil; i-- {
				if both, ok := d.intersect(misfit, sharp[i].region); ok {
					first = append(first, choice{both, sharp[i].outcome})
				}
			}
			first = append(first, choice{misfit, leftAlone})
		}
		slices.Reverse(first)
		sharp = append(append(sharp, c), first...)
	}
	slices.Reverse(sharp)
	return sharp
}

// misfits are the paths of a loose region that other choices name, and that its regular expression rules out.
func (d *draft) misfits(regex *pathRegex, loose region, others []choice) (misfits []region) {
	own, _ := loose.on(fieldEndpoint)
	if regex == nil || own.values == nil || !d.spend(len(others)) {
		return nil
	}
	var patterns []string
	for _, other := range others {
		if theirs, has := other.on(fieldEndpoint); has {
			both, _ := d.common(own, theirs)
			patterns = append(patterns, both.values...)
		}
	}
	for _, pattern := range distinct(patterns) {
		if d.spend(len(regex.spellings)*len(pattern)*(1+len(regex.classes))) && regex.rulesOut(pattern) {
			misfit, _ := d.intersect(where(fieldEndpoint, fitsPattern, pattern), loose)
			misfits = append(misfits, misfit)
		}
	}
	return misfits
}

// rulesOut reports whether the pattern has a letter where the expression takes only others.
func (r *pathRegex) rulesOut(pattern string) bool {
	for i, spelling := range r.spellings {
		if _, overlaps := commonPattern(r.patterns[i], pattern); overlaps && r.mayFit(spelling, pattern) {
			return false
		}
	}
	return true
}

func (r *pathRegex) mayFit(spelling, pattern string) bool {
	spelling, closed := strings.CutSuffix(spelling, markEnd)
	for spelling != "" {
		var own, theirs string
		own, spelling = cutSegment(spelling)
		theirs, pattern = cutSegment(pattern)
		start, open := strings.CutSuffix(own, markSegment)
		for _, letter := range strings.TrimPrefix(strings.TrimRight(theirs, "*"), start) {
			if !open || letter == '/' {
				break
			}
			if !slices.ContainsFunc(r.classes, func(class []rune) bool { return inClass(class, letter) }) {
				return false
			}
			open = closed || spelling != "" // or else anything may follow the first letter
		}
	}
	return true
}
