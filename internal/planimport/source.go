package planimport

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/headgate-quota/headgate/internal/fault"
)

// source is a file's text, or a part of it.
type source struct {
	name, text string
	// linesBefore is how many lines of the file come before the text.
	linesBefore int
}

func (s source) at(line int) place { return place{s.name, s.linesBefore + line} }

func (d *draft) load(path string) (source, error) {
	file, err := os.Open(path)
	if err != nil {
		return source{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, int64(d.left.bytes)+1))
	if err != nil {
		return source{}, err
	}
	if d.left.bytes -= len(data); d.left.bytes < 0 {
		d.err = fault.New(fault.TooLarge, "%s: the files of one import may have at most 16 MiB", printable(path))
		return source{}, d.err
	}
	return d.open(path, data), d.err
}

// open replaces bytes that are not UTF-8. Old files have them in comments, and the limiters take no offence.
func (d *draft) open(name string, data []byte) source {
	name = printable(name)
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	if err != nil || bytes.IndexByte(text, 0) >= 0 {
		d.err = fault.At("/text", "%s: the file is not UTF-8 text; save it as UTF-8", name)
	}
	return source{name: name, text: lineEnds.Replace(string(text))}
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

var lineInError = regexp.MustCompile(`(?:^|,? (?:on|starting at) )line (\d+)(?:, column \d+|: )`)

// failToParse moves the line out of a parser's message, to where every other error has it.
func (d *draft) failToParse(file source, syntax, problem string) {
	problem, _, _ = strings.Cut(problem, "\n")
	line := 1
	if found := lineInError.FindStringSubmatch(problem); found != nil {
		line, _ = strconv.Atoi(found[1])
		problem = strings.Replace(problem, found[0], "", 1)
	}
	lines := strings.Split(file.text, "\n")
	line = min(max(line, 1), len(lines))
	d.fail(file.at(line), "not valid %s: %s%s", syntax, short(problem), likelyCause(lines[line-1], problem))
}

// likelyCause names what is hard to see in an editor, and what the YAML parser describes only as a character.
func likelyCause(line, problem string) string {
	switch {
	case strings.Contains(line, "\u00a0"):
		return "; the line has a non-breaking space"
	case strings.HasPrefix(line, "```"):
		return "; remove the ``` lines"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t") && strings.Contains(problem, "character"):
		return "; indent with spaces, not tabs"
	}
	return ""
}
