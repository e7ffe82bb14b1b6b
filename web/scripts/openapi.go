//go:build ignore

// Command openapi prints the OpenAPI 3 document that the server serves, for the UI's types.
package main

import (
	"fmt"
	"log"

	"github.com/headgate-quota/headgate/openapi"
)

func main() {
	document, err := openapi.JSON()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(string(document))
}
