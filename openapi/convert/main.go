// Command convert reads the Swagger 2.0 that swag generates, and prints it as OpenAPI 3 with what 2.0 cannot say.
package main

import (
	"encoding/json"
	"log"
	"net/http"
	"os"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
)

const problemType = "application/problem+json"

func main() {
	if err := convert(); err != nil {
		log.Fatal(err)
	}
}

func convert() error {
	var source openapi2.T
	if err := json.NewDecoder(os.Stdin).Decode(&source); err != nil {
		return err
	}
	document, err := openapi2conv.ToV3(&source)
	if err != nil {
		return err
	}
	useBearers(document)
	useProblemType(document)
	allowErrorsInBatches(document)
	widenMapValues(document)
	allowNullCeilings(document)
	text, err := json.MarshalIndent(document, "", "  ")
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}

func useBearers(document *openapi3.T) {
	for _, scheme := range document.Components.SecuritySchemes {
		scheme.Value = &openapi3.SecurityScheme{Type: "http", Scheme: "bearer", Description: scheme.Value.Description}
	}
}

func useProblemType(document *openapi3.T) {
	for _, path := range document.Paths.Map() {
		for _, operation := range path.Operations() {
			failure := operation.Responses.Default()
			if failure == nil {
				continue
			}
			problem := failure.Value.Content["application/json"]
			failure.Value.WithDescription("A problem").Content = openapi3.Content{problemType: problem}
			// A 503 from a check is a decision or a problem.
			if unavailable := operation.Responses.Status(http.StatusServiceUnavailable); unavailable != nil {
				unavailable.Value.Content[problemType] = problem
			}
		}
	}
}

// An entry of a batch has a decision's fields or an error, so none of them is always there.
func allowErrorsInBatches(document *openapi3.T) {
	document.Components.Schemas["BatchEntry"].Value.Required = nil
}

// Units and ceilings go up to 10^12, but swag cannot give a map's values a format, and generators
// take an integer without one for 32 bits.
func widenMapValues(document *openapi3.T) {
	for _, schema := range document.Components.Schemas {
		for _, property := range schema.Value.Properties {
			if property.Value == nil {
				continue
			}
			if values := property.Value.AdditionalProperties.Schema; values != nil && values.Value != nil && values.Value.Type.Is("integer") {
				values.Value.Format = "int64"
			}
		}
	}
}

func allowNullCeilings(document *openapi3.T) {
	document.Components.Schemas["TenantChange"].Value.Properties["ceilings"].Value.AdditionalProperties.Schema.Value.Nullable = true
}
