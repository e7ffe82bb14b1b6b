package applynote_test

import (
	"strings"
	"testing"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestANoteIsBoundToItsObject(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		team, stranger := api.SignUp(t), api.SignUp(t)
		for kind, body := range map[string]string{"plan": `{"rules": []}`, "owner": `{"suspended": true}`} {
			notes, object := "/v1/apply-notes?kind="+kind, "/v1/"+kind+"s/a"
			team.Put(object, body).Is(201)
			team.Post(notes, `{"notes": [{"name": "a", "added": "1"}, {"name": "a", "kept": "2"}, {"name": "missing"}]}`).Is(204)
			team.Post(notes, `{"notes": [{"name": "a", "kept": "`+strings.Repeat("3", 100)+`"}]}`).Is(204)
			stranger.Post(notes, `{"notes": [{"name": "a", "kept": "4"}]}`).Is(204)
			stranger.Get(notes).Has(`{"items": []}`)
			team.Get(notes).Has(`{"items": [{"name": "a", "kept": "2"}]}`)

			team.Delete(object).Is(204)
			team.Get(notes).Has(`{"items": []}`)
		}
		team.Get("/v1/apply-notes?kind=key").Fails(400, "kind must be")
		team.Post("/v1/apply-notes", `{"notes": [{"name": "\u0000"}]}`).Fails(400, "control characters")
		team.Post("/v1/apply-notes", `{"notes": [{}`+strings.Repeat(", {}", 100)+`]}`).Fails(400, "at most 100")
	})
}
