package planfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// Files is all that some files say.
type Files struct {
	Plans    []*Document
	Owners   []Sourced[Owner]
	Channels []Sourced[Channel]
	Alerts   []Sourced[Alert]
	// Export is what the export that they came from had. It is empty for files that were written by hand.
	Export Export
	// places has where each object is defined.
	places map[Kind]map[string]Source
}

// Has reports whether the files define an object.
func (f *Files) Has(kind Kind, name string) bool {
	_, found := f.places[kind][name]
	return found
}

// Count is how many objects of a kind the files define.
func (f *Files) Count(kind Kind) int { return len(f.places[kind]) }

// reader goes on after a problem, so that one run reports them all.
type reader struct {
	Files
	problems []error
	// plansOnly refuses the other kinds.
	plansOnly bool
	// records has the folders whose record has been read, with its kinds.
	records map[string][]Kind
	// inside has the real paths of the folders that are being read, the outermost first.
	inside []string
}

func newReader() *reader {
	r := &reader{Files: Files{places: map[Kind]map[string]Source{}}, records: map[string][]Kind{}}
	for _, kind := range Kinds {
		r.places[kind] = map[string]Source{}
	}
	return r
}

// Read returns the plans in the files, in order. A file is JSON if its name ends in .json, and
// else YAML. The error has a line for each file or plan that is wrong.
func Read(paths ...string) ([]*Document, error) {
	files, err := ReadPlans(paths...)
	if err != nil {
		return nil, err
	}
	return files.Plans, nil
}

// ReadPlans is Read with the record of the export, if one lies beside the files.
func ReadPlans(paths ...string) (*Files, error) {
	r := newReader()
	r.plansOnly = true
	return r.read(paths)
}

// ReadAll reads objects of every kind, from files and from all the YAML and JSON files under folders.
func ReadAll(paths ...string) (*Files, error) { return newReader().read(paths) }

func (r *reader) read(paths []string) (*Files, error) {
	for _, path := range paths {
		r.note(r.readPath(path))
	}
	if err := Join(r.problems); err != nil {
		return nil, err
	}
	if len(r.Plans)+len(r.Owners)+len(r.Channels)+len(r.Alerts) == 0 {
		return nil, errors.New("the files have nothing to apply")
	}
	return &r.Files, nil
}

func (r *reader) note(err error) {
	if err != nil {
		r.problems = append(r.problems, err)
	}
}

// Join is errors.Join for what may be one problem for each of very many owners.
func Join(problems []error) error {
	const mostShown = 50
	if hidden := len(problems) - mostShown; hidden > 0 {
		problems = append(slices.Clone(problems[:mostShown]), fmt.Errorf("and %d more", hidden))
	}
	return errors.Join(problems...)
}

// readFile returns how many objects, valid or not, the file has.
func (r *reader) readFile(path string) (count int, err error) {
	text, err := readText(path)
	if err != nil {
		return 0, err
	}
	parse := parseYAML
	if strings.EqualFold(filepath.Ext(path), ".json") {
		parse = parseJSON
	}
	err = parse(text, func(root *yaml.Node) {
		objects := []*yaml.Node{root}
		if root.Kind == yaml.SequenceNode {
			objects = root.Content
		}
		for _, object := range objects {
			if err := r.readObject(Source{path, object}); err != nil {
				r.note(Source{path, object}.Locate(err))
			}
		}
		count += len(objects)
	})
	switch {
	case err != nil:
		return count, fmt.Errorf("%s: %w", path, err)
	case strings.TrimSpace(string(text)) == "":
		// A failed redirection leaves such a file, and --prune would take it at its word.
		return 0, fmt.Errorf("%s: the file is empty; delete it, or write [] in it", path)
	}
	return count, nil
}

func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) {
		return nil, fmt.Errorf("%s: the file is not UTF-8 text; save it as UTF-8", path)
	}
	return text, nil
}

func (r *reader) readObject(source Source) error {
	kind, err := source.kind()
	if err != nil {
		return err
	}
	if r.plansOnly && kind != KindPlan {
		return fault.At("/kind", "this command takes only plans; headgate apply takes every kind")
	}
	var name string
	switch kind {
	case KindPlan:
		document := &Document{Source: source}
		err = document.decode()
		name, r.Plans = document.Name, append(r.Plans, document)
	case KindOwner:
		var owner Owner
		err = owner.decode(source)
		// Only the line is kept. The trees of a large tenant's owners would take gigabytes.
		source.root = &yaml.Node{Line: source.root.Line}
		name, r.Owners = owner.Name, append(r.Owners, Sourced[Owner]{owner, source})
	case KindChannel:
		var channel Channel
		err = channel.decode(source)
		name, r.Channels = channel.Name, append(r.Channels, Sourced[Channel]{channel, source})
	case KindAlert:
		var alert Alert
		err = alert.decode(source)
		name, r.Alerts = alert.Name, append(r.Alerts, Sourced[Alert]{alert, source})
	}
	if err != nil {
		return err
	}
	if first, repeated := r.places[kind][name]; repeated {
		return fault.At("/name", "%s %q is also defined at %s", kind, name, first.place("/name"))
	}
	r.places[kind][name] = source
	return nil
}

func (s Source) kind() (Kind, error) {
	root := resolve(s.root)
	if root.Kind != yaml.MappingNode {
		return "", errors.New("a plan must be an object with a name and rules")
	}
	field, given := child(root, "kind")
	if !given {
		return KindPlan, nil
	}
	named := resolve(field.value).Value
	if kind := Kind(strings.ToLower(strings.TrimSpace(named))); slices.Contains(Kinds, kind) {
		return kind, nil
	}
	return "", fault.At("/kind", "kind must be plan, owner, channel or alert, not %q", wire.Excerpt(named))
}
