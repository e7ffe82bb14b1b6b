package planimport

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// A regular expression is spelled out as the texts that it fits, with these marks for what is not plain text.
const (
	markStart   = "\x01"
	markEnd     = "\x02"
	markSegment = "\x03"
	markAny     = "\x04"
	marks       = markStart + markEnd + markSegment + markAny

	maxSpellings = 64
	longestRegex = 1024
)

// pathRegex is a regular expression for paths, as far as patterns can say it.
type pathRegex struct {
	// patterns is nil if they cannot.
	patterns []string
	// partial says that they leave out some alternatives, such as the second of ^(/api/|.*\.json$).
	partial bool
	// loose says that the patterns are only near it, as /users/* is to ^/users/\d+$.
	loose bool
	// floating says that it also fits further on in a path, which the patterns do not.
	floating bool
	// prefix is how every path that fits it begins.
	prefix string
	// spellings are what the patterns were made from, and classes the sets of letters that their wildcards stand for.
	spellings []string
	classes   [][]rune
}

func (d *draft) readRegex(expression string) (r pathRegex) {
	// A rule covers every case, so (?i) adds nothing. The parser takes long to fold wide classes, and to build those of \p.
	expression = strings.Replace(expression, "(?i)", "", 1)
	if len(expression) > longestRegex || strings.Contains(strings.ToLower(expression), `\p`) || setsFlags(expression) ||
		!d.spend(stepsToKeep*len(expression)) {
		return r
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return r
	}
	if parts := tree.Sub; tree.Op == syntax.OpConcat && parts[0].Op == syntax.OpBeginText && parts[1].Op == syntax.OpLiteral {
		r.prefix = string(parts[1].Rune)
	}
	for _, spelling := range (speller{d, &r}).spell(tree) {
		spelling, anchored := strings.CutPrefix(spelling, markStart)
		pattern, ok := patternOf(spelling)
		if !ok || !strings.HasPrefix(pattern, "/") || !d.isEndpoint(pattern) {
			r.partial = true
			continue
		}
		r.floating = r.floating || !anchored
		r.patterns, r.spellings = append(r.patterns, pattern), append(r.spellings, spelling)
	}
	return r
}

func setsFlags(expression string) bool {
	return slices.ContainsFunc(strings.Split(expression, "(?")[1:], func(rest string) bool { return strings.IndexAny(rest, ":<P") != 0 })
}

// regexPaths is the checks whose path fits a regular expression, or comes nearest to that.
func (d *draft) regexPaths(at place, r pathRegex, kind string, words ...string) (regions []region) {
	fitting, ok := d.paths(slices.Clone(r.patterns)...)
	if ok && (r.loose || r.floating) {
		fitting.loose = &r
		fitting = fitting.with(at.note("%s %s is imported as %s, which does not fit exactly the same paths", kind, short(words...), short(r.patterns...)))
	}
	if ok {
		regions = append(regions, fitting)
	}
	if ok && r.partial {
		kind = "the paths, other than " + short(r.patterns...) + ", of " + kind
	}
	if !ok || r.partial {
		regions = append(regions, d.flagUnder(r.prefix, d.flag(at, kind, words...)))
	}
	return regions
}

func patternOf(spelling string) (string, bool) {
	text, closed := strings.CutSuffix(spelling, markEnd)
	if trimmed := strings.TrimRight(text, markAny); trimmed != text {
		text, closed = trimmed, false
	}
	if !isLiteral(text) || strings.ContainsAny(text, markStart+markEnd+markAny) || strings.Contains(text, markSegment+markSegment) {
		return "", false
	}
	if text = strings.ReplaceAll(text, markSegment, "*"); closed {
		return text, true
	}
	return patternUnder(text), true
}

type speller struct {
	*draft
	regex *pathRegex
}

// spell returns nil for an expression that it cannot spell out.
func (s speller) spell(e *syntax.Regexp) []string {
	switch e.Op {
	case syntax.OpEmptyMatch:
		return []string{""}
	case syntax.OpBeginText:
		return []string{markStart}
	case syntax.OpEndText:
		return []string{markEnd}
	case syntax.OpLiteral:
		return literalSpelling(e)
	case syntax.OpAnyCharNotNL:
		s.regex.loose = true // nearly always a dot that lacks its backslash
		return []string{"."}
	case syntax.OpCharClass:
		return lettersOf(e.Rune)
	case syntax.OpCapture:
		return s.spell(e.Sub[0])
	case syntax.OpQuest:
		return s.either(&syntax.Regexp{Op: syntax.OpEmptyMatch}, e.Sub[0])
	case syntax.OpAlternate:
		return s.either(e.Sub...)
	case syntax.OpConcat:
		return s.inTurn(e.Sub)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		return s.repeated(e)
	}
	return nil
}

func literalSpelling(e *syntax.Regexp) []string {
	text := string(e.Rune)
	if strings.ContainsAny(text, marks) {
		return nil
	}
	if e.Flags&syntax.FoldCase != 0 { // the parser's form of [Aa]
		text = strings.ToLower(text)
	}
	return []string{text}
}

func lettersOf(ranges []rune) (letters []string) {
	for span := range slices.Chunk(ranges, 2) {
		if len(letters)+int(span[1]-span[0]) >= maxSpellings || unicode.IsControl(span[0]) {
			return nil
		}
		for letter := span[0]; letter <= span[1]; letter++ {
			letters = append(letters, string(letter))
		}
	}
	return letters
}

func (s speller) either(options ...*syntax.Regexp) (all []string) {
	for _, option := range options {
		spellings := s.spell(option)
		if all = append(all, spellings...); spellings == nil || len(all) > maxSpellings {
			return nil
		}
	}
	return all
}

func (s speller) inTurn(parts []*syntax.Regexp) []string {
	all := []string{""}
	for _, part := range parts {
		endings := s.spell(part)
		if endings == nil || len(all)*len(endings) > maxSpellings || !s.spend(len(all)*len(endings)*(1+len(all[0])/16)) {
			return nil
		}
		var longer []string
		for _, start := range all {
			for _, ending := range endings {
				longer = append(longer, start+ending)
			}
		}
		all = longer
	}
	return all
}

var allButSlash = []rune{0, '/' - 1, '/' + 1, unicode.MaxRune}

func (s speller) repeated(e *syntax.Regexp) []string {
	one, mayBeNone := e.Sub[0], e.Op == syntax.OpStar
	switch {
	case one.Op == syntax.OpAnyCharNotNL && mayBeNone:
		return []string{markAny}
	case one.Op == syntax.OpAnyCharNotNL && e.Op == syntax.OpPlus:
		return []string{markSegment + markAny}
	case one.Op != syntax.OpCharClass || inClass(one.Rune, '/'):
		return nil
	}
	s.regex.classes = append(s.regex.classes, one.Rune)
	s.regex.loose = s.regex.loose || e.Op == syntax.OpRepeat || !slices.Equal(one.Rune, allButSlash)
	if mayBeNone {
		return []string{"", markSegment}
	}
	return []string{markSegment}
}

func inClass(ranges []rune, letter rune) bool {
	after, found := slices.BinarySearch(ranges, letter)
	return found || after%2 == 1
}
