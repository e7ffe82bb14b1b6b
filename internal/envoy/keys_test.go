package envoy_test

import (
	"crypto/sha256"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc/codes"
)

func TestADisabledKeyGivesItsReasonAndNoMeta(t *testing.T) {
	p := start(t, tenAnHour)
	p.team.Patch("/v1/keys/"+p.key.ID, `{"enabled": false, "meta": {"note": "private"}}`).Is(200)
	response := p.gets(overLimit, request(hits(1)))
	assert.Equal(t, "disabled", response.DynamicMetadata.AsMap()["reason"])
	assert.NotContains(t, response.String(), "private")
}

func TestAnImportedKeyNeedsItsTenant(t *testing.T) {
	p := start(t, tenAnHour)
	p.team.NewKey(fmt.Sprintf(`{"name": "k", "plan": "p", "secret_sha256": "%x"}`, sha256.Sum256([]byte("old"))))
	p.metadata = []string{"x-headgate-key", "old"}
	p.fails(codes.Unauthenticated, "x-headgate-tenant", request(hits(1)))
	p.metadata = append(p.metadata, "x-headgate-tenant", p.team.Get("/v1/me").Text("tenant.id"))
	p.gets(ok, request(hits(1)))
}
