package billing_test

import (
	"testing"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database/dbtest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestWhatANodeAdmitsLongAfterItWentSilentIsCopied(t *testing.T) {
	t.Parallel()
	s := openShop(t, `"limit": 40`, ownRedis(testserver.StartRedis(t)))
	var link apitest.DatabaseLink
	api := s.API.Another(t, link.Insert)
	db := s.API.Database(t)
	s.key.Via(api).Post("/v1/record", `{"cost": 7}`).Is(200)
	link.Cut()
	apitest.Eventually(t, "the first sweep for the silence is long past", func() bool {
		return dbtest.Number(t, db, "SELECT max(sweeps) FROM billing_nodes") >= 2
	})
	s.key.Via(api).Post("/v1/record", `{"cost": 7}`).Is(200)
	s.await(s.Caller, "/v1/statements", "items.0.used", "14")
}
