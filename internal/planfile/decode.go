package planfile

import (
	"reflect"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// ReadOnlyFields come with a plan from the API. They are ignored, so that its answer is a valid file.
var ReadOnlyFields = []string{"version", "updated_at", "author"}

// decode hands the object, as the API's JSON, to one of the API's decoders.
func (s Source) decode(into any, decode func([]byte, any) error, ignored ...string) error {
	fields, err := new(translator).object(resolve(s.root), reflect.TypeOf(into).Elem(), "")
	if err != nil {
		return err
	}
	for _, name := range append(ignored, "kind", "$schema") {
		delete(fields, name)
	}
	body, err := wire.Encode(fields)
	switch {
	case err != nil:
		return err
	case len(body) > maxPlanSize:
		return errTooLarge
	}
	return decode(body, into)
}

func (d *Document) decode() error {
	if err := d.Source.decode(&d.Plan, plan.Decode, ReadOnlyFields...); err != nil {
		return err
	}
	if d.Name == "" {
		return fault.At("/name", "name is required: write the plan's name beside its rules")
	}
	if err := ValidateName(d.Name); err != nil {
		return err
	}
	_, err := plan.CompileNew(d.Spec)
	return err
}

// ValidateName says why name cannot be a plan's. A valid one is safe in a URL and as a file's name.
func ValidateName(name string) error {
	if !plan.ValidName(name) {
		return fault.At("/name", "name must be 1 to 64 lower-case letters, digits, - or _, not %q", wire.Excerpt(name))
	}
	return nil
}
