// Package gatewaytest_test runs the configurations in deploy/ on real proxies, in front of a sample app.
package gatewaytest_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/crypto/bcrypt"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	password = "open sesame"
	// shippedHeadgate is Headgate's address in every file.
	shippedHeadgate = "127.0.0.1:8080"
)

// A gateway is a file of deploy/, and the way to run it.
type gateway struct {
	file string
	// variant tells two uses of one file apart.
	variant string
	serve   func(testing.TB, testserver.Site) (url string)
	// listen is the text in the file that takes the address, and listenPrefix what stays ahead of the address.
	listen, listenPrefix string
	// edits are what a reader changes in the file: old and new text in turn.
	edits []string
}

var (
	nginx        = gateway{file: "nginx.conf", serve: testserver.StartNginx, listen: "listen 8000", listenPrefix: "listen "}
	nginxSelling = gateway{file: "nginx-sell-api.conf", serve: testserver.StartNginx, listen: "listen 8000", listenPrefix: "listen "}
	traefik      = gateway{file: "traefik.yaml", serve: testserver.StartTraefik, listen: ":8000"}
	// Caddy's time to connect also runs while a busy machine keeps Caddy itself waiting.
	caddy = gateway{file: "Caddyfile", serve: testserver.StartCaddy, listen: ":8000", listenPrefix: "http://"}.
		with("dial_timeout 1s", "dial_timeout 15s")

	nginxLua = gateway{file: "nginx-lua.conf", serve: testserver.StartNginxWithLua, listen: "listen 8000", listenPrefix: "listen "}.
			with("/etc/nginx/lua/?.lua", luaPath("../../deploy/lua")+";"+luaPath("testdata"))
	kong = nginxLua.with(`require("headgate")`, `require("kong_stand_in")`).called(" as Kong")

	// protecting gateways have one API key, and know the users ann, bob and abuser.
	protecting  = []gateway{nginx, caddy, traefik}
	nginxFiles  = []gateway{nginx, nginxSelling}
	allGateways = []gateway{nginx, nginxSelling, caddy, traefik, nginxLua, kong}
	settling    = []gateway{nginxLua, kong}
)

func luaPath(folder string) string {
	absolute, _ := filepath.Abs(folder) // fails only without a working folder
	return filepath.Join(absolute, "?.lua")
}

func (g gateway) called(variant string) gateway {
	g.variant = variant
	return g
}

func (g gateway) is(other gateway) bool { return g.file == other.file }

func (g gateway) with(old, replacement string) gateway {
	g.edits = append([]string{old, replacement}, g.edits...)
	return g
}

func (g gateway) text(t *testing.T) string {
	content, err := os.ReadFile("../../deploy/" + g.file)
	require.NoError(t, err)
	text := string(content)
	require.Contains(t, text, shippedHeadgate)
	require.Contains(t, text, g.listen)
	for i := 0; i < len(g.edits); i += 2 {
		require.Contains(t, text, g.edits[i])
		text = strings.ReplaceAll(text, g.edits[i], g.edits[i+1])
	}
	return text
}

// start fills in the file's addresses and placeholders, and serves the sample app behind it.
func (g gateway) start(t *testing.T, team *apitest.Team, key string) (url string) {
	text := g.text(t)
	replacements := []string{
		shippedHeadgate, team.API.Node.Address(), "127.0.0.1:3000", startApp(t),
		"YOUR_API_KEY", key, "YOUR_TENANT_ID", team.Get("/v1/me").Text("tenant.id"),
	}
	return g.serve(t, testserver.Site{Files: g.users(t), Config: func(address string) string {
		return strings.NewReplacer(append(replacements, g.listen, g.listenPrefix+address)...).Replace(text)
	}})
}

func (g gateway) users(t *testing.T) map[string]string {
	hash, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	require.NoError(t, err)
	each := func(secret string) string { return "ann" + secret + "\nbob" + secret + "\nabuser" + secret + "\n" }
	switch {
	case g.is(caddy):
		return map[string]string{"users.caddy": each(" " + string(hash))}
	case g.is(traefik):
		return map[string]string{"users.htpasswd": each(":" + string(hash))}
	}
	return map[string]string{"users.htpasswd": each(":{PLAIN}" + password)}
}

func onEach(t *testing.T, gateways []gateway, test func(t *testing.T, g gateway)) {
	t.Parallel()
	for _, g := range gateways {
		t.Run(g.file+g.variant, func(t *testing.T) {
			t.Parallel()
			test(t, g)
		})
	}
}

// newTeam signs up on a node whose clock stands still.
func newTeam(t *testing.T, options ...apitest.Option) *apitest.Team {
	return apitest.Start(t, append(options, apitest.NewClock().Drive)...).SignUp(t)
}

// protect puts the sample app behind a gateway and a plan.
func protect(t *testing.T, g gateway, plan string, options ...apitest.Option) (*apitest.Team, *apitest.Key, string) {
	team := newTeam(t, options...)
	key := team.KeyOn(plan)
	return team, key, g.start(t, team, key.Token)
}

// visit is protect for any gateway. It returns a visitor who is held to the plan.
func visit(t *testing.T, g gateway, plan string) (visitor, *apitest.Key) {
	_, key, url := protect(t, g, plan)
	return g.visitor(t, url, key), key
}

func (g gateway) visitor(t *testing.T, url string, key *apitest.Key) visitor {
	if g.is(nginxSelling) {
		return visitor{t: t, url: url, header: bearing(key.Token)}
	}
	return visitor{t: t, url: url}
}

func bearing(key string) http.Header { return http.Header{"Authorization": {"Bearer " + key}} }

// fromGuide returns text that the guide tells its reader to copy.
func fromGuide(t *testing.T, text string) string {
	guide, err := os.ReadFile("../../docs/guides/gateways.md")
	require.NoError(t, err)
	require.Contains(t, strings.Join(strings.Fields(string(guide)), " "), text)
	return text
}

func awaitUsage(team *apitest.Team, query string, allowed, rejected int64) {
	apitest.Eventually(team.T, "the traffic is in the usage", func() bool {
		usage := team.Get("/v1/usage" + query)
		return usage.At("allowed").Int() == allowed && usage.At("rejected").Int() == rejected
	})
}
