package planimport

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

const maskWord = "HEADGATEMASK"

var (
	// No part may run past the start of another placeholder, or a long line would be scanned once for each.
	placeholder = regexp.MustCompile(`\$?\{\{[^{}\n]*\}\}|\$\{[^{}\n]*(?:\$\{[^{}\n]*\})?\}|\{%[^%\n]*%\}|\{#[^#\n]*#\}|<%[^%\n]*%>|@[\w.-]+@`)
	// statement is a placeholder that stands for no text of its own.
	statement = regexp.MustCompile(`^(\{[%#]|<%[^=]|\{\{-?\s*(if|else|end|range|with)\b)`)
	mask      = regexp.MustCompile(maskWord + `\d+_`)
	// withDefault fits ${NAME:5} and ${NAME:-5}.
	withDefault = regexp.MustCompile(`\$\{[\w.-]+:-?([^{}]*)\}`)
	// unfilled also fits $RATE and RATE_LIMIT, which a script replaces.
	unfilled = regexp.MustCompile(`[${<@%]|^_*[A-Z][A-Z_]{2}`)
)

// masked is a template as a parser can read it: each placeholder is a plain word, and the lines keep their numbers.
type masked struct {
	text      string
	originals []string
}

func (d *draft) maskPlaceholders(file source) masked {
	var m masked
	var unread []int
	lines := strings.Split(file.text, "\n")
	for i, line := range lines {
		if !strings.ContainsAny(line, "{<@") || strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		lines[i] = placeholder.ReplaceAllStringFunc(line, func(found string) string {
			if len(found) < len(strings.TrimSpace(line)) && !statement.MatchString(found) {
				m.originals = append(m.originals, found)
				return maskWord + strconv.Itoa(len(m.originals)-1) + "_"
			}
			if !strings.HasPrefix(found, "{#") {
				unread = append(unread, i+1)
			}
			return ""
		})
	}
	if len(unread) > 0 {
		d.note(file.at(unread[0]), "the file is a template, and its logic is not run (%d in all, from here on): "+
			"every branch is read, and nothing is inserted. Import the rendered file to be sure", len(unread))
	}
	m.text = strings.Join(lines, "\n")
	return m
}

// unmask puts the placeholders back into a value that the parser has read.
func (d *draft) unmask(m masked, text string) string {
	if !strings.Contains(text, maskWord) {
		return text
	}
	return mask.ReplaceAllStringFunc(text, func(word string) string {
		index, err := strconv.Atoi(word[len(maskWord) : len(word)-1])
		if err != nil || index >= len(m.originals) || !d.spend(stepsToKeep+len(m.originals[index])) {
			return word
		}
		return m.originals[index]
	})
}

// defaultsIn replaces each placeholder that has a default with it, and one more that is nested around that.
func defaultsIn(text string) string {
	return withDefault.ReplaceAllString(withDefault.ReplaceAllString(text, "$1"), "$1")
}

// filled is defaultsIn, with a note.
func (d *draft) filled(at place, name, text string) string {
	if !d.spend(stepsToScan * len(text)) {
		return ""
	}
	value := defaultsIn(text)
	if value != text {
		d.note(at, "%s is %s, and is taken at its default, %s", name, short(text), short(value))
	}
	return value
}

// number reads a setting that a limit cannot do without. If it reports false, it has left the limit out, or failed the import.
func (d *draft) number(at place, name, text string) (float64, bool) {
	text = strings.TrimSpace(d.filled(at, name, text))
	value, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	switch {
	case err == nil && value >= 0 && value <= algorithm.MaxAmount:
		return value, true
	case unfilled.MatchString(text):
		d.leaveOut(at, "%s is the placeholder %s. Put the number in, and import again", name, short(text))
	default:
		d.fail(at, "%s must be a number from 0 to 10^12, not %q", name, short(text))
	}
	return 0, false
}

// whole is number for a setting that has no fractions.
func (d *draft) whole(at place, name, text string) (int64, bool) {
	value, ok := d.number(at, name, text)
	if value != math.Trunc(value) {
		d.fail(at, "%s must be a whole number, not %q", name, short(text))
	}
	return int64(value), ok && d.err == nil
}
