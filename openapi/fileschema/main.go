// Command fileschema writes the JSON Schema of the files that `headgate apply` reads, from their Go types and those
// types' comments. It runs in the repository's root, and takes the folder to write to.
package main

import (
	"encoding/json"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"

	"github.com/invopop/jsonschema"

	"github.com/headgate-quota/headgate/internal/planfile"
)

const module = "github.com/headgate-quota/headgate"

var typeOfKind = map[planfile.Kind]reflect.Type{
	planfile.KindPlan:    reflect.TypeFor[planfile.Plan](),
	planfile.KindOwner:   reflect.TypeFor[planfile.Owner](),
	planfile.KindChannel: reflect.TypeFor[planfile.Channel](),
	planfile.KindAlert:   reflect.TypeFor[planfile.Alert](),
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: fileschema DIR")
	}
	if err := write(filepath.Join(os.Args[1], "schema.json")); err != nil {
		log.Fatal(err)
	}
}

func write(path string) error {
	definitions, err := define()
	if err != nil {
		return err
	}
	definitions["Object"] = anyKind(definitions)
	text, err := json.MarshalIndent(&jsonschema.Schema{
		Version: "http://json-schema.org/draft-07/schema#", // the newest that all editors know
		Title:   "Headgate's plans, owners, channels and alerts",
		If:      &jsonschema.Schema{Type: "array"}, Then: &jsonschema.Schema{Items: reference("Object")}, Else: reference("Object"),
		Definitions: definitions,
	}, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}

func reference(name string) *jsonschema.Schema { return &jsonschema.Schema{Ref: "#/$defs/" + name} }

func define() (jsonschema.Definitions, error) {
	structs := map[string]reflect.Type{}
	reflector := jsonschema.Reflector{Anonymous: true, RequiredFromJSONSchemaTags: true, Mapper: func(t reflect.Type) *jsonschema.Schema {
		if t.Kind() == reflect.Struct {
			structs[t.Name()] = t
		}
		return scalar(t)
	}}
	for _, folder := range []string{"internal/planfile", "internal/quota/plan"} {
		if err := reflector.AddGoComments(module, folder); err != nil {
			return nil, err
		}
	}
	definitions := jsonschema.Definitions{}
	for _, t := range typeOfKind {
		maps.Copy(definitions, reflector.ReflectFromType(t).Definitions)
	}
	for name, definition := range definitions {
		if t, isStruct := structs[name]; isStruct {
			addTags(definition, t)
		}
	}
	return definitions, nil
}

// anyKind chooses by kind, not by trying each, so that an editor reports the one mistake and not four mismatches.
func anyKind(definitions jsonschema.Definitions) *jsonschema.Schema {
	kinds := &jsonschema.Schema{Description: "What this is. Default plan."}
	object := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties()}
	object.Properties.Set("kind", kinds)
	for _, kind := range planfile.Kinds {
		name := typeOfKind[kind].Name()
		kinds.Enum = append(kinds.Enum, kind)
		isKind := &jsonschema.Schema{Properties: jsonschema.NewProperties()}
		isKind.Properties.Set("kind", &jsonschema.Schema{Const: kind})
		if kind != planfile.KindPlan {
			isKind.Required = []string{"kind"}
		}
		object.AllOf = append(object.AllOf, &jsonschema.Schema{If: isKind, Then: reference(name)})
		definitions[name].Properties.Set("kind", &jsonschema.Schema{Description: kinds.Description, Const: kind})
		definitions[name].Properties.Set("$schema", &jsonschema.Schema{Description: "The address of this schema.", Type: "string"})
	}
	definitions["Plan"].Required = append(definitions["Plan"].Required, "rules")
	for _, field := range planfile.ReadOnlyFields {
		definitions["Plan"].Properties.Set(field, &jsonschema.Schema{Description: "Ignored. The API's answers have it."})
	}
	return object
}
