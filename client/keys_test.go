package client_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/client"
)

func TestADisabledKeyIsForbiddenAndOnlyTheAppSeesMeta(t *testing.T) {
	inEachFramework(t, func(t *testing.T, serve framework) {
		f := start(t, onePerUser)
		f.team.Patch("/v1/keys/"+f.key.ID, `{"enabled": false, "meta": {"note": "private"}}`).Is(200)
		decision := f.check(client.Check{})
		assert.Equal(t, client.Disabled, decision.Reason)
		assert.JSONEq(t, `{"note": "private"}`, string(decision.Meta))

		got := serve(t, app{headgate: f.Client})(t.Context())
		assert.Equal(t, 403, got.status)
		assert.NotContains(t, fmt.Sprint(got.header, got.text), "private")
	})
}
