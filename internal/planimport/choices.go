package planimport

import "slices"

// choice is one entry of a list in which the first region that has a check decides its outcome. That is how the other limiters
// choose a location, a route or a descriptor. A check in no region is left alone.
type choice struct {
	region
	// outcome is leftAlone, limited, or a higher number to which the list's maker gives a meaning.
	outcome int
}

const (
	leftAlone = iota
	limited
)

func only(regions ...region) []choice { return choose(limited, regions...) }

func choose(outcome int, regions ...region) []choice {
	list := make([]choice, len(regions))
	for i, r := range regions {
		list[i] = choice{r, outcome}
	}
	return list
}

// selecting gives each choice a new outcome.
func (d *draft) selecting(list []choice, outcomeOf func(int) int) []choice {
	if !d.spend(len(list)) {
		return nil
	}
	selected := slices.Clone(list)
	for i := range selected {
		selected[i].outcome = outcomeOf(selected[i].outcome)
	}
	return d.simplify(selected)
}

// withOutcome is the checks that have one outcome.
func (d *draft) withOutcome(list []choice, wanted int) []choice {
	return d.selecting(list, func(outcome int) int { return oneIf(outcome == wanted) })
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// simplify drops the choices that change no check's outcome.
func (d *draft) simplify(list []choice) []choice {
	return d.dropNeedless(d.dropUnreachable(d.dropNeedless(list)))
}

func (d *draft) dropUnreachable(list []choice) (kept []choice) {
	for _, c := range list {
		if d.err == nil && !slices.ContainsFunc(kept, func(earlier choice) bool { return d.covers(earlier.region, c.region) }) {
			kept = append(kept, c)
		}
	}
	return kept
}

// dropNeedless drops each choice whose checks would get the same outcome further down.
func (d *draft) dropNeedless(list []choice) (kept []choice) {
	for _, c := range slices.Backward(list) {
		if d.err == nil && d.isNeeded(c, kept) {
			kept = append(kept, c)
		}
	}
	slices.Reverse(kept)
	return kept
}

func (d *draft) isNeeded(c choice, laterInReverse []choice) bool {
	for _, later := range slices.Backward(laterInReverse) {
		if later.outcome != c.outcome && d.overlap(later.region, c.region) {
			return true
		}
		if later.outcome == c.outcome && d.covers(later.region, c.region) {
			return false
		}
	}
	return c.outcome != leftAlone
}

// exceptions takes out the regions that are left alone wherever they stand in the list.
func (d *draft) exceptions(list []choice) (except []region, rest []choice) {
	for _, c := range list {
		claimed := func(earlier choice) bool { return earlier.outcome != leftAlone && d.overlap(earlier.region, c.region) }
		if c.outcome == leftAlone && d.spend(len(rest)) && !slices.ContainsFunc(rest, claimed) {
			except = append(except, c.region)
		} else {
			rest = append(rest, c)
		}
	}
	return except, rest
}

// narrow leaves alone whatever the filter does, and keeps the list's outcome for the rest.
func (d *draft) narrow(list, filter []choice) []choice {
	if !d.spend(len(list) + len(filter)) {
		return nil
	}
	ownExceptions, list := d.exceptions(list)
	otherExceptions, filter := d.exceptions(filter)
	narrowed := choose(leftAlone, slices.Concat(ownExceptions, otherExceptions)...)
	for _, c := range list {
		if c.outcome == leftAlone {
			narrowed = append(narrowed, c)
			continue
		}
		for i := 0; i < len(filter) && d.err == nil; i++ {
			if both, ok := d.intersect(c.region, filter[i].region); ok {
				narrowed = append(narrowed, choice{both, c.outcome * min(filter[i].outcome, limited)})
			}
		}
	}
	return d.simplify(narrowed)
}

// opposite is the checks that the list leaves alone.
func (d *draft) opposite(list []choice) []choice {
	return d.withOutcome(append(slices.Clip(list), choice{everything, leftAlone}), leftAlone)
}

// joined says the same as the regions together, in as few as it can.
func (d *draft) joined(regions []region) (fewer []region) {
next:
	for _, r := range regions {
		for i := 0; i < len(fewer) && d.spend(1); i++ {
			if both, ok := d.union(fewer[i], r); ok {
				fewer[i] = both
				continue next
			}
		}
		fewer = append(fewer, r)
	}
	if len(fewer) < len(regions) {
		return d.joined(fewer)
	}
	return fewer
}

// joinedInRuns joins the neighbours that have one outcome.
func (d *draft) joinedInRuns(list []choice) (shorter []choice) {
	var run []region
	for i, c := range list {
		if run = append(run, c.region); i == len(list)-1 || list[i+1].outcome != c.outcome {
			shorter, run = append(shorter, choose(c.outcome, d.joined(run)...)...), nil
		}
	}
	return shorter
}
