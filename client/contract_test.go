package client

import (
	"encoding/json"
	"maps"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestTypesMatchTheOpenAPIDocument(t *testing.T) {
	schemas := apitest.Document().Components.Schemas
	for name, value := range map[string]any{
		"BatchAnswer": batchAnswerJSON{}, "Check": checkJSON{}, "Decision": decisionJSON{},
		"Left": leftJSON{}, "Settlement": settlementJSON{}, "Settled": settledJSON{}, "Renewal": amountsJSON{}, "Renewed": renewedJSON{},
		"Standing": quotaJSON{}, "Recorded": recordedJSON{}, "LoadReport": loadJSON{}, "AdaptiveLimits": adaptiveLimitsJSON{}, "Problem": Problem{},
	} {
		assertMatches(t, name, schemas[name].Value, reflect.TypeOf(value))
	}
	reasons := []any{string(StoreUnavailable)}
	for reason := range refusals {
		reasons = append(reasons, string(reason))
	}
	assert.ElementsMatch(t, reasons, schemas["Reason"].Value.Enum)
	assert.ElementsMatch(t, []any{string(Closed), string(Open), string(HalfOpen)}, schemas["RuleDecision"].Value.Properties["state"].Value.Enum)
}

// Programs compare these and use them as map keys, so a field that is a slice would break their builds.
var _ = []any{map[RuleQuota]bool{}, map[RuleDecision]bool{}, map[Subject]bool{}, map[Problem]bool{}}

var jsonTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Bool: "boolean", reflect.Int: "integer", reflect.Int64: "integer", reflect.Float64: "number",
	reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object",
}

func assertMatches(t *testing.T, path string, schema *openapi3.Schema, of reflect.Type) {
	if len(schema.AllOf) == 1 {
		schema = schema.AllOf[0].Value
	}
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	if of == reflect.TypeFor[json.RawMessage]() {
		return // it holds any JSON
	}
	if of == reflect.TypeFor[time.Time]() {
		assert.Equal(t, "date-time", schema.Format, path)
		return
	}
	require.True(t, schema.Type.Is(jsonTypes[of.Kind()]), "%s is %v in the document, and %v here", path, schema.Type, of)
	switch of.Kind() {
	case reflect.Slice:
		assertMatches(t, path+"[]", schema.Items.Value, of.Elem())
	case reflect.Map:
		assertMatches(t, path+".*", schema.AdditionalProperties.Schema.Value, of.Elem())
	case reflect.Struct:
		fields := jsonFields(of)
		require.Equal(t, slices.Sorted(maps.Keys(schema.Properties)), slices.Sorted(maps.Keys(fields)), path)
		for name, field := range fields {
			assertMatches(t, path+"."+name, schema.Properties[name].Value, field)
		}
	}
}

func jsonFields(of reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(of) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "-" && !field.Anonymous {
			fields[name] = field.Type
		}
	}
	return fields
}

func TestEachPackagePullsInOnlyItsOwnFramework(t *testing.T) {
	const server, gin, grpc = "github.com/headgate-quota/headgate/internal", "github.com/gin-gonic/gin", "google.golang.org/grpc"
	for folder, unwanted := range map[string][]string{".": {server, gin, grpc}, "./ginlimit": {server, grpc}, "./grpclimit": {server, gin}} {
		imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", folder).Output()
		require.NoError(t, err)
		require.Contains(t, string(imports), "net/http")
		for _, name := range unwanted {
			assert.NotContains(t, string(imports), name, folder)
		}
	}
}
