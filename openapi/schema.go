package openapi

import _ "embed"

// FileSchema is the JSON Schema of the files that `headgate apply` reads. `make generate` writes it.
//
//go:embed schema.json
var FileSchema []byte
