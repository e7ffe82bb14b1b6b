package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	routingKey    = strings.Repeat("r", 32)
	signingSecret = "whsec_" + strings.Repeat("c2Vj", 8)
)

func (r *rig) create(format string, args ...any) (path string) {
	r.T.Helper()
	return "/v1/channels/" + r.Post("/v1/channels", `{"name": "c", `+fmt.Sprintf(format, args...)+`}`).Is(201).Text("id")
}

func TestCompareFindsDriftInWhatIsNeverShown(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t), newReceiver(t)
	viewer := r.API.As(t, r.owner.Post("/v1/tokens", `{"name": "r", "access": "read"}`).Is(201).Text("secret"))
	bot := r.create(`"type": "dingtalk", "url": %q, "secret": "SECone"`, hook.URL)
	pager := r.create(`"type": "pagerduty", "url": %q, "routing_key": %q`, hook.URL, routingKey)
	before := r.Get("/v1/channels").Has(`{"items.#.hidden": [["url", "routing_key"], ["url", "secret"]]}`).Body
	for _, c := range []struct{ path, body, differs string }{
		{bot, `{}`, `[]`},
		{bot, `{"name": "c", "type": "dingtalk", "url": " ` + hook.URL + `", "secret": "SECone\n", "statements": false}`, `[]`},
		{bot, `{"url": "` + hook.URL + `/other", "secret": "SECtwo"}`, `["secret", "url"]`},
		{bot, `{"name": "d", "secret": null, "statements": true}`, `["name", "secret", "statements"]`},
		{pager, `{"routing_key": "` + routingKey + `"}`, `[]`},
		{pager, `{"routing_key": "` + strings.ToUpper(routingKey) + `", "url": null}`, `["routing_key", "url"]`},
	} {
		viewer.Post(c.path+"/compare", c.body).Is(200).Has(`{"differs": ` + c.differs + `}`)
	}
	viewer.Post(bot+"/compare", `{"routing_key": "x"}`).Fails(400, "takes url and secret, not routing_key")
	assert.Equal(t, before, r.Get("/v1/channels").Body)
}

func TestAWebhookCanBringItsSecret(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t), newReceiver(t)
	channel := r.Post("/v1/channels", fmt.Sprintf(`{"name": "c", "type": "webhook", "url": %q, "secret": %q}`, hook.URL, signingSecret)).
		Is(201).Has(`{"secret": null}`)
	for _, wrong := range []string{`null`, `"hunter2"`, `"whsec_c2Vj"`} {
		r.Patch("/v1/channels/"+channel.Text("id"), `{"secret": `+wrong+`}`).Fails(400, "24 to 64 bytes in base64")
	}
	r.test(channel).Has(`{"delivered": true}`)
	verifier, err := standardwebhooks.NewWebhook(signingSecret)
	require.NoError(t, err)
	assert.NoError(t, verifier.Verify([]byte(hook.got()[0].body), hook.got()[0].header))
}
