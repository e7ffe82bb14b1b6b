// Package openapi holds the API's description and the viewer for it. `make generate` writes both.
package openapi

import "embed"

// JSON is the OpenAPI 3 document, made from the handlers' annotations.
//
//go:embed openapi.json
var JSON []byte

// Viewer has Swagger UI's script and style sheet, in the folder swagger-ui.
//
//go:embed swagger-ui/*.css swagger-ui/*.js
var Viewer embed.FS
