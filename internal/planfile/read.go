package planfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// readOnlyFields come with a plan from the API. They are ignored, so that its answer is a valid file.
var readOnlyFields = []string{"version", "updated_at", "author"}

// Read returns the plans in the files, in order. A file is JSON if its name ends in .json, and
// else YAML. The error has a line for each file or plan that is wrong.
func Read(paths ...string) ([]*Document, error) {
	var documents []*Document
	var problems []error
	for _, path := range paths {
		roots, err := parseFile(path)
		problems = append(problems, err)
		for _, root := range roots {
			document := &Document{path: path, root: root}
			if err := document.decode(); err != nil {
				problems = append(problems, document.Locate(err))
				continue
			}
			documents = append(documents, document)
		}
	}
	if err := errors.Join(append(problems, repeatedNames(documents)...)...); err != nil {
		return nil, err
	}
	return documents, nil
}

func parseFile(path string) ([]*yaml.Node, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(text) {
		return nil, fmt.Errorf("%s: the file is not UTF-8 text; save it as UTF-8", path)
	}
	parse := parseYAML
	if strings.EqualFold(filepath.Ext(path), ".json") {
		parse = parseJSON
	}
	roots, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if roots = flatten(roots); len(roots) == 0 {
		return nil, fmt.Errorf("%s: the file holds no plan", path)
	}
	return roots, nil
}

// flatten opens lists of plans, which is how one JSON document holds several.
func flatten(roots []*yaml.Node) (plans []*yaml.Node) {
	for _, root := range roots {
		if root.Kind == yaml.SequenceNode {
			plans = append(plans, root.Content...)
		} else {
			plans = append(plans, root)
		}
	}
	return plans
}

func (d *Document) decode() error {
	body, err := d.body()
	if err != nil {
		return err
	}
	if err := plan.Decode(body, &d.Plan); err != nil {
		return err
	}
	if d.Name == "" {
		return fault.At("/name", "name is required: write the plan's name beside its rules")
	}
	if err := ValidateName(d.Name); err != nil {
		return err
	}
	_, err = plan.CompileNew(d.Spec)
	return err
}

// body is the plan as the API's JSON.
func (d *Document) body() ([]byte, error) {
	root := resolve(d.root)
	if root.Kind != yaml.MappingNode {
		return nil, errors.New("a plan must be an object with a name and rules")
	}
	fields, err := new(translator).object(root, reflect.TypeFor[Plan](), "")
	if err != nil {
		return nil, err
	}
	for _, name := range readOnlyFields {
		delete(fields, name)
	}
	body, err := wire.Encode(fields)
	if len(body) > maxPlanSize {
		return nil, errTooLarge
	}
	return body, err
}

// ValidateName says why name cannot be a plan's. A valid one is safe in a URL and as a file's name.
func ValidateName(name string) error {
	if !plan.ValidName(name) {
		return fault.At("/name", "name must be 1 to 64 lower-case letters, digits, - or _, not %q", wire.Excerpt(name))
	}
	return nil
}

func repeatedNames(documents []*Document) (problems []error) {
	firsts := map[string]*Document{}
	for _, d := range documents {
		if first, repeated := firsts[d.Name]; repeated {
			problems = append(problems, d.Locate(fault.At("/name", "plan %q is also defined at %s", d.Name, first.place("/name"))))
			continue
		}
		firsts[d.Name] = d
	}
	return problems
}
