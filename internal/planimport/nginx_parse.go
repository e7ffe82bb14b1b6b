package planimport

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tufanbarisyildirim/gonginx/config"
	"github.com/tufanbarisyildirim/gonginx/parser"
)

// directive is one of nginx's, with its includes in place.
type directive struct {
	at    place
	name  string
	args  []string
	block []*directive
	// taken says that the reader has dealt with it.
	taken bool
}

func (v *directive) arg(i int) string {
	if i >= len(v.args) {
		return ""
	}
	return v.args[i]
}

// option finds burst=5 by its name.
func (v *directive) option(name string) (string, bool) {
	for _, arg := range v.args {
		if value, ok := strings.CutPrefix(arg, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

func named(block []*directive, name string) []*directive {
	return slices.DeleteFunc(slices.Clone(block), func(v *directive) bool { return v.name != name })
}

const (
	// maxBlocks bounds the parser's recursion, which has no limit of its own.
	maxBlocks = 20_000
	// lastDirective is put at the end of each file. The parser stops without an error at a stray brace, and then lacks it.
	lastDirective = "headgate_end_of_file"
)

// nginxFile is one file as it is turned into directives.
type nginxFile struct {
	*includer
	source
	masked masked
	lines  []string
}

func (in *includer) parse(file source, depth int) []*directive {
	if !in.spend(stepsToWrite + stepsToScan*len(file.text)) {
		return nil
	}
	file.text = in.withoutLua(file)
	masked := in.maskPlaceholders(file)
	parsed, err := parseNginx(hideEscapes.Replace(masked.text))
	if err != nil {
		in.failToParse(file, "nginx syntax", err.Error())
		return nil
	}
	f := nginxFile{in, file, masked, strings.Split(masked.text+"\n", "\n")}
	if last := len(parsed) - 1; last < 0 || parsed[last].GetName() != lastDirective {
		line := 1
		if last >= 0 {
			line = min(parsed[last].GetLine(), len(f.lines)-1)
		}
		in.fail(file.at(line), "not valid nginx syntax: there is a } too many, or a ; too few, here or after this line")
		return nil
	}
	return f.convert(parsed[:len(parsed)-1], 0, depth)
}

func parseNginx(text string) (directives []config.IDirective, err error) {
	if strings.Count(text, "{") > maxBlocks {
		return nil, fmt.Errorf("a file may have at most %d blocks", maxBlocks)
	}
	defer func() {
		if recover() != nil { // the library indexes some directives' arguments without counting them
			err = errors.New("a directive such as server or include has the wrong number of arguments")
		}
	}()
	parsed, err := parser.NewStringParser(text+"\n"+lastDirective+";", parser.WithSkipValidDirectivesErr(), parser.WithSkipComments()).Parse()
	if err != nil && strings.Contains(err.Error(), "eof in block") {
		return nil, fmt.Errorf("line %d: a } is missing", strings.Count(strings.TrimSpace(text), "\n")+1)
	}
	if err != nil {
		return nil, err
	}
	return parsed.GetDirectives(), nil
}

// convert takes a block whose first directive comes after the given line.
func (f *nginxFile) convert(parsed []config.IDirective, after, depth int) (block []*directive) {
	if depth > maxDepth {
		f.fail(f.at(after), "blocks and includes are nested more than %d deep", maxDepth)
	}
	// The library moves a block's servers to its end.
	slices.SortStableFunc(parsed, func(a, b config.IDirective) int { return cmp.Compare(a.GetLine(), b.GetLine()) })
	for _, p := range parsed {
		if !f.spend(stepsToKeep + len(p.GetParameters())) {
			return nil
		}
		line := f.firstLine(p, after)
		v := &directive{at: f.at(line), name: f.word(p.GetName())}
		for _, parameter := range p.GetParameters() {
			v.args = append(v.args, f.word(parameter.Value))
		}
		if after = p.GetLine(); v.name == "include" {
			block = append(block, f.include(v, depth+1)...)
			continue
		}
		if inner := p.GetBlock(); inner != nil && v.name != "upstream" {
			v.block = f.convert(inner.GetDirectives(), line, depth+1)
		}
		block = append(block, v)
	}
	return block
}

// firstLine looks for where a directive begins, since the library knows only where it ends.
func (f *nginxFile) firstLine(p config.IDirective, after int) int {
	for line := after + 1; line <= min(p.GetLine(), len(f.lines)) && f.spend(1); line++ {
		if strings.HasPrefix(strings.TrimSpace(f.lines[line-1]), p.GetName()) {
			return line
		}
	}
	return max(after, 1)
}

// The library does not know that a backslash protects the next character, so it gets private-use letters in their place.
var (
	hideEscapes = strings.NewReplacer(`\\`, "\ue000", `\{`, "\ue001", `\}`, "\ue002", `\;`, "\ue003", `\ `, "\ue004")
	unescape    = strings.NewReplacer("\ue000", `\`, "\ue001", `\{`, "\ue002", `\}`, "\ue003", `\;`, "\ue004", `\ `, `\"`, `"`, `\'`, `'`)
)

func (f *nginxFile) word(text string) string {
	if len(text) >= 2 && (text[0] == '"' || text[0] == '\'') {
		text = text[1 : len(text)-1]
	}
	return f.unmask(f.masked, unescape.Replace(text))
}

var (
	luaStart  = regexp.MustCompile(`(?m)#.*$|\w_by_lua_block[^{};#]*\{`)
	luaToken  = regexp.MustCompile(`(?s)(?:--)?\[=*\[.*?(?:\]=*\]|$)|--[^\n]*|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[{}]`)
	luaLimits = regexp.MustCompile(`(?i)resty\.limit|rate_?limit|limit_(req|conn|count)|\b429\b|TOO_MANY_REQUESTS`)
)

// withoutLua empties the Lua blocks. The library would take Lua's # for a comment, and count the braces in its strings.
func (d *draft) withoutLua(file source) string {
	var kept strings.Builder
	for rest, line := file.text, 1; ; {
		start := luaStart.FindStringIndex(rest)
		if start == nil {
			return kept.String() + rest
		}
		before, isComment := rest[:start[1]], rest[start[0]] == '#'
		kept.WriteString(before)
		if rest, line = rest[start[1]:], line+strings.Count(before, "\n"); isComment {
			continue
		}
		code := rest[:luaLength(rest)]
		if luaLimits.MatchString(code) {
			d.leaveOut(file.at(line), "this Lua code seems to limit requests, and Lua is not read")
		}
		kept.WriteString(strings.Repeat("\n", strings.Count(code, "\n")))
		rest, line = rest[len(code):], line+strings.Count(code, "\n")
	}
}

// luaLength finds the brace that closes a block.
func luaLength(code string) (length int) {
	for depth := 0; ; {
		token := luaToken.FindStringIndex(code[length:])
		if token == nil {
			return len(code)
		}
		switch code[length+token[0]] {
		case '{':
			depth++
		case '}':
			if depth--; depth < 0 {
				return length + token[0]
			}
		}
		length += token[1]
	}
}
