package billing_test

import (
	"testing"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestWhatANodeAdmitsLongAfterItWentSilentIsCopied(t *testing.T) {
	t.Parallel()
	s := openShop(t, `"limit": 40`, ownRedis(testserver.StartRedis(t)))
	var link apitest.DatabaseLink
	api := s.API.Another(t, link.Insert)
	// The sweep of the first node's start may copy one record, and its first sweep for the silence another.
	for _, used := range []string{"7", "14", "21"} {
		s.key.Via(api).Post("/v1/record", `{"cost": 7}`).Is(200)
		link.Cut()
		s.await(s.Caller, "/v1/statements", "items.0.used", used)
	}
}
