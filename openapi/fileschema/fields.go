package main

import (
	"reflect"
	"strings"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/headgate-quota/headgate/internal/alerting"
	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/wire"
)

// apiTypes have the choices of the fields that a file shares with them.
var apiTypes = map[reflect.Type]reflect.Type{
	reflect.TypeFor[planfile.Alert]():   reflect.TypeFor[alerting.Fields](),
	reflect.TypeFor[planfile.Channel](): reflect.TypeFor[delivery.ChannelFields](),
}

// scalar describes the types that a file spells differently from Go, and is nil for all others.
func scalar(t reflect.Type) *jsonschema.Schema {
	switch t {
	case reflect.TypeFor[wire.Count]():
		return &jsonschema.Schema{Type: "integer"}
	case reflect.TypeFor[wire.Duration]():
		return &jsonschema.Schema{Type: "string", Examples: []any{"30s"}}
	case reflect.TypeFor[time.Time]():
		// No format, since YAML also takes a bare date.
		return &jsonschema.Schema{Type: "string", Examples: []any{"2030-01-01T00:00:00Z"}}
	case reflect.TypeFor[wire.Identifier](), reflect.TypeFor[wire.Text]():
		return &jsonschema.Schema{Extras: map[string]any{"type": []string{"string", "number", "boolean"}}}
	case reflect.TypeFor[wire.Raw]():
		return &jsonschema.Schema{Title: "Any value"}
	}
	return nil
}

// addTags adds what the tags for the OpenAPI document say: which fields are required, and their choices.
func addTags(definition *jsonschema.Schema, t reflect.Type) {
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		property, found := definition.Properties.Get(name)
		if !found {
			continue
		}
		if field.Tag.Get("validate") == "required" {
			definition.Required = append(definition.Required, name)
		}
		if api, shared := apiTypes[t]; shared {
			field, _ = api.FieldByName(field.Name)
		}
		for choice := range strings.FieldsFuncSeq(field.Tag.Get("enums"), func(r rune) bool { return r == ',' }) {
			property.Enum = append(property.Enum, choice)
		}
		property.Description = strings.ReplaceAll(property.Description, "\n", " ")
	}
}
