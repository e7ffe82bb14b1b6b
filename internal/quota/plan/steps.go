package plan

import "github.com/headgate-quota/headgate/internal/fault"

// maxSteps bounds the work of matching one check. A step is one lookup or comparison, and an ordinary
// rule takes about five.
const maxSteps = 10_000

// networkLengthsPerStep keeps a country's blocklist, which has networks of some 70 lengths, well within maxSteps.
const networkLengthsPerStep = 8

// CompileNew is Compile for a plan that is not stored yet. It also refuses one whose entries are so
// alike that the indexes cannot keep a check from trying thousands of them.
func CompileNew(spec Spec) (*Plan, error) {
	p, err := Compile(spec)
	if err != nil {
		return nil, err
	}
	if p.steps > maxSteps {
		return nil, fault.At("", "one check could take %d steps to match, and a plan may ask for at most 10,000; "+
			"merge the entries that have the same values, or only present, absent and time, and the patterns that fit the same paths", p.steps)
	}
	return p, nil
}

func (p *Plan) worstSteps() int {
	steps := p.allow.worstSteps() + p.deny.worstSteps()
	for _, r := range p.rules {
		steps += len(r.by) + r.match.worstSteps() + r.count.worstSteps() + r.except.worstSteps() + r.overrideMatches.worstSteps() + r.priceMatches.worstSteps()
	}
	return steps
}

func (m *match) worstSteps() int {
	if m == nil {
		return 0
	}
	each := 1 + len(m.present) + len(m.absent) + m.schedule.steps()
	for _, c := range m.conditions {
		each += 1 + len(c)/networkLengthsPerStep
	}
	if m.paths != nil {
		return m.paths.entries.worstSteps(0, func(int) int { return each })
	}
	return each * max(len(m.patterns), 1)
}

func (l *matchList) worstSteps() (steps int) {
	if l == nil {
		return 0
	}
	ofMatch, ofIndex := make([]int, len(l.matches)), map[*index]int{}
	toTryAll := len(l.lookups)
	for i, m := range l.matches {
		ofMatch[i] = m.worstSteps()
		toTryAll += ofMatch[i]
	}
	for _, i := range l.unfiled {
		steps += ofMatch[i]
	}
	for _, lookup := range l.lookups {
		if ofIndex[lookup.index] == 0 {
			ofIndex[lookup.index] = 1 + lookup.index.entries.worstSteps(0, func(i int) int { return ofMatch[i] })
		}
		steps += ofIndex[lookup.index]
	}
	return min(steps, toTryAll) // a match that several lookups find is tried once
}

// worstSteps follows descend, for the value that takes it furthest: into every wildcard, and into the
// costliest branch of text.
func (e entries) worstSteps(depth int, toTry func(position int) int) int {
	if len(e) <= 1 {
		return e.stepsToTryAll(toTry)
	}
	text, rests, segments := e.splitWildcards(depth)
	ended := text.from(depth, 0)
	costliest := text[:ended].stepsToTryAll(toTry)
	for text = text[ended:]; len(text) > 0; {
		branch := text.from(depth, int(text[0].key[depth])+1)
		costliest, text = max(costliest, text[:branch].worstSteps(depth+1, toTry)), text[branch:]
	}
	return costliest + rests.stepsToTryAll(toTry) + min(len(segments), 1) + segments.worstSteps(depth+1, toTry)
}

func (e entries) stepsToTryAll(toTry func(position int) int) (steps int) {
	for i := range e {
		steps += toTry(e[i].position)
	}
	return steps
}
