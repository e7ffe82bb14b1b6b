package planimport

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// bounds are the most that one import may read and do. A step is about one comparison of two values.
type bounds struct{ bytes, steps int }

var (
	tenantBounds  = bounds{bytes: 1 << 20, steps: 10_000_000}
	commandBounds = bounds{bytes: 16 << 20, steps: 160_000_000}
)

const (
	maxDepth = 64
	// Whatever is kept in memory costs more steps than a comparison, so that steps bound memory too.
	stepsToKeep  = 20
	stepsToWrite = 400
	// stepsToScan is for each byte that goes through a parser or a regular expression.
	stepsToScan = 2
)

// draft is one import under way. After its first error every method does nothing much, so readers need not pass errors up.
type draft struct {
	left bounds
	// onDisk says that includes may be read from the file system.
	onDisk bool
	err    error

	// sawLimit says that the files are about limits, even if none of them could be imported.
	sawLimit bool
	rules    []rule
	deny     []region
	notes    []Note
	noted    map[Note]bool
	// meanings say what a check should send in each field.
	meanings map[string]string
	// flags are the attrs that stand for conditions, by the condition's text.
	flags map[string]string
}

func newDraft(limits bounds) *draft {
	return &draft{left: limits, notes: []Note{}, noted: map[Note]bool{}, flags: map[string]string{}, meanings: map[string]string{
		fieldUser: "the user's id", fieldIP: "the client's address", fieldMethod: "the request's method", fieldEndpoint: "the request's path",
	}}
}

// place is a line of a file.
type place struct {
	file string
	line int
}

func (p place) String() string { return p.file + ":" + strconv.Itoa(p.line) }

func (p place) compare(other place) int {
	return cmp.Or(cmp.Compare(p.file, other.file), cmp.Compare(p.line, other.line))
}

func (p place) note(format string, args ...any) Note {
	return Note{p.file, p.line, printable(fmt.Sprintf(format, args...))}
}

// spend reports whether the import may go on.
func (d *draft) spend(steps int) bool {
	if d.left.steps -= steps; d.left.steps < 0 && d.err == nil {
		d.err = fault.New(fault.TooLarge, "the file has too many settings, aliases or overlapping routes for one import; import it in parts")
	}
	return d.err == nil
}

func (d *draft) fail(at place, format string, args ...any) {
	if d.err == nil {
		d.err = fault.At("/text", "%s", at.note(format, args...))
	}
}

func (d *draft) note(at place, format string, args ...any) { d.keep(at.note(format, args...)) }

// leaveOut notes a limit that the plan lacks.
func (d *draft) leaveOut(at place, format string, args ...any) {
	d.sawLimit = true
	d.note(at, "not imported: "+format, args...)
}

func (d *draft) keep(notes ...Note) {
	for _, note := range notes {
		if !d.noted[note] && d.spend(stepsToWrite+len(note.Text)) {
			d.noted[note], d.notes = true, append(d.notes, note)
		}
	}
}

// attr returns the field for an attr, and records what a check should send in it.
func (d *draft) attr(name, meaning string, args ...any) string {
	field := attrPrefix + name
	d.spend(len(name))
	if d.meanings[field] == "" {
		d.meanings[field] = printable(fmt.Sprintf(meaning, args...))
	}
	return field
}

func (d *draft) host() string {
	return d.attr("host", "the request's host name, in lower case and without a port")
}

func (d *draft) header(name string) string {
	return d.attr(strings.ToLower(name), "the request's header %s", short(name))
}

// printable escapes whatever could end a YAML comment or drive a terminal.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// short cuts words of a file to a length that suits a message.
func short(words ...string) string { return wire.Excerpt(strings.Join(words, " ")) }
