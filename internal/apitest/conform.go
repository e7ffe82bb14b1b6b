package apitest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"

	"github.com/headgate-quota/headgate/openapi"
)

// Document is the OpenAPI document, made strict: a field that it does not list is an error.
var Document = sync.OnceValue(func() *openapi3.T {
	document := must(openapi3.NewLoader().LoadFromData(openapi.JSON))
	for _, schema := range document.Components.Schemas {
		if len(schema.Value.Properties) > 0 {
			schema.Value.WithoutAdditionalProperties()
		}
	}
	return document
})

var documentedRoutes = sync.OnceValue(func() routers.Router { return must(gorillamux.NewRouter(Document())) })

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func conform(request *http.Request, answer *Response) error {
	if answer.Status == http.StatusInternalServerError {
		return fmt.Errorf("no input may cause a %d", answer.Status)
	}
	route, params, err := documentedRoutes().FindRoute(request)
	if err != nil {
		if strings.HasPrefix(request.URL.Path, "/v1/") && answer.Status < http.StatusBadRequest {
			return fmt.Errorf("the route is not documented: %w", err)
		}
		return nil
	}
	return openapi3filter.ValidateResponse(request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, PathParams: params, Route: route},
		Status:                 answer.Status,
		Header:                 answer.Header,
		Body:                   io.NopCloser(strings.NewReader(answer.Body)),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true},
	})
}
