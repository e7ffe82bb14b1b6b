package httpapi_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestAnImportStoresNothingAndItsPlanCanBeSaved(t *testing.T) {
	t.Setenv("IMPORTED_RATE", "9")
	team := apitest.Start(t, apitest.Embedded).SignUp(t)
	imported := team.Post("/v1/import/preview", `{"from": "kong", "file_name": "Shop.yml",
		"text": "plugins:\n- name: rate-limiting\n  config: {year: 2, day: '${IMPORTED_RATE}', limit_by: ip}"}`).Is(http.StatusOK)
	imported.Has(`{"name": "shop", "notes.#.line": [3], "notes.0.file": "Shop.yml", "needs.#.field": ["ip"], "plan.rules.#.name": ["global-year"]}`)
	team.Get("/v1/plans/shop").Is(http.StatusNotFound)

	key := team.KeyOn(imported.At("plan").Raw)
	key.Check(`{"ip": "192.0.2.1"}`).Has(`{"allowed": true, "remaining": 1}`)
}

func TestAnImportThatFailsSaysWhy(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t, apitest.Embedded).SignUp(t)
	team.Post("/v1/import/preview", `{"from": "nginx", "text": "gzip on;"}`).Is(http.StatusBadRequest).Has(`{"pointer": "/text"}`)
	team.Post("/v1/import/preview", `{"from": "varnish", "text": "a"}`).Is(http.StatusBadRequest).Has(`{"pointer": "/from"}`)
	team.Post("/v1/import/preview", `{"from": "nginx", "text": "`+strings.Repeat("#", 1<<20+1)+`"}`).Is(http.StatusRequestEntityTooLarge)
}
