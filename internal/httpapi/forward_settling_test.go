package httpapi_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestForwardedCheckCanReserveUnits(t *testing.T) {
	t.Parallel()
	api := apitest.Start(t, apitest.NewClock().Drive)
	key := api.SignUp(t).KeyOn(`{"rules": [{"name": "tokens", "unit": "tokens", "limit": 100, "period": "1h"},
		{"name": "slots", "algorithm": "concurrency", "limit": 5, "ttl": "9s"}]}`)
	forward := func(headers ...string) *apitest.Response {
		return api.As(t, "").Do(http.MethodGet, "/v1/forward-auth", "", append(headers, "X-Headgate-Key", key.Token)...)
	}
	allowed := forward("X-Headgate-Units", "other=1, tokens = 60", "X-Headgate-Reserve", "true", "X-Headgate-Settles", "false").Is(200)
	assert.Equal(t, "9000", allowed.Header.Get("X-Headgate-Slot-Ttl-Ms"))
	forward("X-Headgate-Units", "tokens=60").Is(429)
	key.Post("/v1/settle", `{"units": {"tokens": 7}, "ticket": "`+allowed.Text("ticket")+`"}`).Is(200)
	key.Get("/v1/quota").Has(`{"rules.0.used": 7}`)

	for _, list := range []string{"tokens", "=1", "tokens=1.5", "tokens=-1", "tokens=1,", "tokens=1, tokens=2", "tokens=1000000000001"} {
		forward("X-Headgate-Units", list).Fails(400, "X-Headgate-Units")
	}
	forward("X-Headgate-Settles", "yes").Fails(400, "X-Headgate-Settles must be true or false")
}
