// Package planimport turns the settings of other limiters into a plan.
//
// Each format has a reader, which says of every limit how it counts and which checks it takes, as a list of choices
// (choices.go). The rest is shared: rule.go writes such a list as match, except and overrides, and finish.go makes the plan.
package planimport

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// format is one limiter's way to write its settings.
type format struct {
	read func(*draft, []source)
	// expected names what a file must have, for the error about one that has none.
	expected string
	// advice is true of every file of the format.
	advice string
}

var formats = map[string]format{
	"envoy": {readEnvoy, "Envoy ratelimit descriptor with a rate_limit",
		"Envoy ratelimit also counts the requests that it rejects. Here a rejected check is charged to no rule."},
	"nginx": {readNginx, "nginx limit_req or limit_conn",
		"nginx counts on each server, and rejects with 503 by default. Here all servers share the counters, so multiply the limits by their number, and a rejection is a 429."},
	"sentinel": {readSentinel, "Sentinel rule",
		"Outside cluster mode, Sentinel counts in each process. Here all processes share the counters, so multiply the limits by their number."},
	"spring": {readSpring, "Spring Cloud Gateway RequestRateLimiter filter",
		"Spring refills a bucket on each whole second, and lets everything pass while Redis is down. Here a bucket refills continuously, and each node goes on limiting."},
	"kong": {readKong, "Kong rate-limiting or rate-limiting-advanced plugin",
		"With the policy or strategy local, Kong counts on each node. Here all nodes share the counters, so multiply such limits by their number."},
}

// Request is one file's text.
type Request struct {
	From string `json:"from" validate:"required" enums:"envoy,nginx,sentinel,spring,kong"`
	// At most 1 MiB.
	Text string `json:"text" validate:"required"`
	// What the notes call the file. Nothing is read from it.
	FileName string `json:"file_name"`
	// The plan's name. Default: one made from file_name, or else from.
	Name string `json:"name"`
} // @name ImportRequest

// Result is a valid plan, and what its author should know before saving it.
type Result struct {
	Name string    `json:"name" validate:"required"`
	Plan plan.Spec `json:"plan" validate:"required"`
	// The plan as a file, with all that follows in comments.
	YAML string `json:"yaml" validate:"required"`
	// What has no exact equal.
	Notes []Note `json:"notes" validate:"required"`
	// What a check must send for the rules to apply.
	Needs []Need `json:"needs" validate:"required"`
	// How that limiter differs, whatever the file says.
	Advice string `json:"advice" validate:"required"`
} // @name Imported

// Note is a remark on one line of a file.
type Note struct {
	File string `json:"file" validate:"required"`
	Line int    `json:"line" validate:"required"`
	Text string `json:"text" validate:"required"`
} // @name ImportNote

func (n Note) String() string { return fmt.Sprintf("%s:%d: %s", n.File, n.Line, n.Text) }

// Need is a field of a check, such as ip or attr.host, and what to put in it.
type Need struct {
	Field string `json:"field" validate:"required"`
	Text  string `json:"text" validate:"required"`
} // @name ImportNeed

func (n Need) String() string { return n.Field + ": " + n.Text }

// IsAttr reports whether the importer chose the field's name, so that no caller sends it yet.
func (n Need) IsAttr() bool { return strings.HasPrefix(n.Field, attrPrefix) }

// Text imports what a tenant has sent. It reads no file and no environment variable.
func Text(request Request) (*Result, error) {
	if len(request.Text) > tenantBounds.bytes {
		return nil, fault.New(fault.TooLarge, "text must be at most 1 MiB; `headgate plan import` takes larger files")
	}
	d := newDraft(tenantBounds)
	file := d.open(cmp.Or(wire.Excerpt(request.FileName), "text"), []byte(request.Text))
	return d.run(request.From, cmp.Or(request.Name, nameFrom(request.FileName, request.From)), []source{file})
}

// Files imports one or more files into one plan, and follows their includes. An empty name is made from the first path.
func Files(from, name string, paths ...string) (*Result, error) {
	d := newDraft(commandBounds)
	d.onDisk = true
	var files []source
	for _, path := range paths {
		file, err := d.load(path)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return d.run(from, cmp.Or(name, nameFrom(paths[0], from)), files)
}

func (d *draft) run(from, name string, files []source) (*Result, error) {
	f, known := formats[from]
	if !known {
		return nil, fault.At("/from", "from must be one of %s, not %q", strings.Join(slices.Sorted(maps.Keys(formats)), ", "), wire.Excerpt(from))
	}
	if err := cmp.Or(planfile.ValidateName(name), d.err); err != nil {
		return nil, err
	}
	if f.read(d, files); d.err == nil && !d.sawLimit {
		return nil, d.nothingFound(files[0].name, f.expected)
	}
	return d.finish(name, f.advice, place{files[0].name, 1})
}

// nothingFound repeats the first note, which may be about the missing include that has the limits.
func (d *draft) nothingFound(file, expected string) error {
	text := fmt.Sprintf("%s: found no %s; is this the right file, and the right format?", file, expected)
	if len(d.notes) > 0 {
		text += " " + d.notes[0].String()
	}
	return fault.At("/text", "%s", text)
}

// nameFrom makes free-tier of /etc/Free Tier.conf.tmpl.
func nameFrom(path, fallback string) string {
	stem, _, _ := strings.Cut(filepath.Base(path), ".")
	return cmp.Or(slug(stem, longestName), fallback)
}
