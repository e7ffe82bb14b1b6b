package plansync_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/planfile"
	"github.com/headgate-quota/headgate/internal/plansync"
)

const (
	planFile   = "plans/p.yaml"
	wouldErase = "applying would erase"
)

// blocking is the plan p as both a file and a request.
func blocking(users ...string) string {
	entries := make([]string, len(users))
	for i, user := range users {
		entries[i] = `{"user": ["` + user + `"]}`
	}
	return `{"name": "p", "deny": [` + strings.Join(entries, ", ") + `], "rules": []}`
}

func exportedWith(t *testing.T, users ...string) *repository {
	r := newRepository(t, signUp(t))
	r.team.PutPlan("p", blocking(users...))
	return r.export()
}

func TestStopsAtWhatSupportAddedSinceTheExport(t *testing.T) {
	r := newRepository(t, signUp(t))
	r.team.PutPlan("p", oneRule)
	r.team.Put("/v1/owners/acme", `{"limits": {"r": {"limit": 5}}}`).Is(201)
	r.export().write("new.yaml", "{name: new, rules: []}")
	r.team.PutPlan("p", `{"deny": [{"user": ["abuser"]}, {"user": ["over"], "time": {"until": "2020-01-01T00:00:00Z"}}],
		"rules": [{"name": "r", "limit": 1, "period": "1s", "overrides": [{"match": {"user": ["vip"]}, "limit": 9}]}]}`)
	r.team.Patch("/v1/owners/acme", `{"suspended": true, "limits": {"r": {"limit": 6}}}`).Is(200)

	assert.Equal(t, `plan "p": has what was added on the server, and the files never had
  a deny entry: {"user":["abuser"]}
  an override of r: {"match":{"user":["vip"]},"limit":9}
owner "acme": has what was added on the server, and the files never had
  its own limit for r: {"limit":6}
  suspended: true
`, r.refuses(plain, wouldErase))
	out, err := r.try(check)
	require.ErrorIs(t, err, plansync.ErrDrift)
	assert.Contains(t, out, "this erases what the files never had: suspended")
	assert.Contains(t, r.apply(force), "warning: erased suspended")
	r.apply(check)
}

func TestTheFilesCanRemoveWhatTheyHad(t *testing.T) {
	r := exportedWith(t, "a", "b")
	elsewhere := r.aimedAt(signUp(t))
	elsewhere.apply(plain)
	for _, r := range []*repository{r, elsewhere} {
		for _, users := range [][]string{{"b"}, {"b", "c"}, {"b"}, {}} {
			assert.Contains(t, r.write(planFile, blocking(users...)).apply(plain), "1 updated")
		}
	}
}

func TestAHandWrittenFileIsGuardedToo(t *testing.T) {
	r := newRepository(t, signUp(t))
	r.write("p.yaml", blocking("a", "b")).apply(plain)
	r.write("p.yaml", blocking("b")).apply(plain)
	r.team.PutPlan("p", blocking("b", "abuser"))
	r.refuses(plain, wouldErase)
	// Once the block has been in the file, it is the file's to remove.
	r.write("p.yaml", blocking("b", "abuser")).apply(plain)
	r.write("p.yaml", blocking()).apply(plain)
}

func TestABlockMayBeCopiedIntoAnotherEntry(t *testing.T) {
	r := exportedWith(t, "a")
	r.team.PutPlan("p", `{"deny": [{"user": ["a"]}, {"user": ["b", "c"]}, {"ip": ["192.0.2.1"]}], "rules": []}`)
	denying := func(entries string) *repository {
		return r.write(planFile, "{name: p, rules: [], deny: ["+entries+"]}")
	}
	denying("{user: [a, b]}, {ip: [192.0.2.1]}").refuses(plain, wouldErase)
	denying("{user: [a, b, c], method: [GET]}, {ip: [192.0.2.1]}").refuses(plain, wouldErase)
	denying("{user: [a, b, c, 192.0.2.1]}").refuses(plain, wouldErase)
	assert.NotContains(t, denying("{user: [c, a, b]}, {ip: [192.0.2.2, 192.0.2.1]}").apply(plain), "erased")
}

func TestASuspensionThatIsSetAgainIsNew(t *testing.T) {
	apitest.OnBoth(t, func(t *testing.T, api *apitest.API) {
		r := newRepository(t, api.SignUp(t))
		r.team.Put("/v1/owners/acme", `{"suspended": true}`).Is(201)
		for range 2 {
			r.export().write("owners.yaml", "{kind: owner, name: acme}").apply(plain)
			r.team.Patch("/v1/owners/acme", `{"suspended": true}`).Is(200)
			r.refuses(plain, wouldErase)
		}
	})
}

func TestAnOldCheckoutDoesNotEraseWhatANewerOneTookOver(t *testing.T) {
	old := exportedWith(t, "a")
	old.team.PutPlan("p", blocking("a", "abuser"))
	old.checkout().export().apply(plain)
	assert.NotContains(t, old.write(planFile, blocking()).refuses(plain, wouldErase), `"a"`)
}

func TestPruneIsGuarded(t *testing.T) {
	r := exportedWith(t, "a")
	r.team.Put("/v1/owners/acme", `{"suspended": true}`).Is(201)
	r.refuses(prune, wouldErase)

	require.NoError(t, os.Remove(filepath.Join(r.export().dir, planFile)))
	assert.Contains(t, r.write("owners.yaml", "[]").apply(prune), "2 deleted")
	r.team.Put("/v1/owners/acme", `{"suspended": true}`).Is(201)
	r.refuses(prune, wouldErase)
}

func TestPlanApplyStopsOnceItHasARecord(t *testing.T) {
	r := newRepository(t, signUp(t))
	r.team.PutPlan("p", blocking("a"))
	assert.Contains(t, apply(t, r.client, read(t, "p.yaml", blocking())), `warning: erased a deny entry: {"user":["a"]}`)
	r.team.PutPlan("p", blocking("b"))
	require.ErrorContains(t, r.client.Apply(t.Context(), read(t, "p.yaml", blocking()), io.Discard), wouldErase)

	require.NoError(t, r.client.ExportFiles(t.Context(), nil, planfile.YAML, r.dir, io.Discard))
	files, err := planfile.ReadPlans(filepath.Join(r.write("p.yaml", blocking()).dir, "p.yaml"))
	require.NoError(t, err)
	require.NoError(t, r.client.ApplyPlans(t.Context(), files, plain, io.Discard))
}
