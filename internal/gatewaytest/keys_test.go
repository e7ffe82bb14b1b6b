package gatewaytest_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestADisabledKeyIsForbiddenAndShowsNoMeta(t *testing.T) {
	onEach(t, allGateways, func(t *testing.T, g gateway) {
		team, key, url := protect(t, g, `{"rules": []}`)
		team.Patch("/v1/keys/"+key.ID, `{"enabled": false, "meta": {"note": "private"}}`).Is(200)
		got := g.visitor(t, url, key).get("/")
		assert.Equal(t, 403, got.status)
		assert.NotContains(t, fmt.Sprint(got.header, got.body), "private")
	})
}

func TestAnImportedKeyIsSoldToItsAddressesOnly(t *testing.T) {
	t.Parallel()
	const old = "sk.Live/$1+old=="
	team, _, url := protect(t, nginxSelling, `{"rules": []}`)
	team.NewKey(fmt.Sprintf(`{"name": "k", "plan": "p", "allowed_ips": ["127.0.0.2"], "secret_sha256": "%x"}`, sha256.Sum256([]byte(old))))
	assert.Equal(t, 200, visitor{t: t, url: url, header: bearing(old), host: 2}.get("/").status)
	elsewhere := visitor{t: t, url: url, header: bearing(old)}.sending("X-Forwarded-For", "127.0.0.2").get("/")
	assert.Equal(t, 403, elsewhere.status)
	assert.JSONEq(t, `{"reason": "denied"}`, elsewhere.body)
}
