package billing_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestAStatementBecomesFinalAndIsAnnouncedOnce(t *testing.T) {
	onBoth(t, `"limit": 100, "timezone": "Asia/Tokyo"`, func(t *testing.T, s *shop) {
		var mu sync.Mutex
		var heard []string
		hook := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
			body, _ := io.ReadAll(request.Body)
			mu.Lock()
			defer mu.Unlock()
			heard = append(heard, request.URL.Path+gjson.GetBytes(body, "[type,data.id,data.used]").Raw)
		}))
		t.Cleanup(hook.Close)
		s.Post("/v1/channels", `{"name": "books", "type": "webhook", "statements": true, "url": "`+hook.URL+`/books"}`).Is(201)
		s.Post("/v1/channels", `{"name": "pager", "type": "webhook", "url": "`+hook.URL+`/pager"}`).Is(201)
		if s.API.Config.RedisURL != "" {
			s.API.Another(t)
		}

		s.charge(100).Is(200)
		s.Post("/v1/keys/"+s.key.ID+"/counters/reset", `{}`).Is(200)
		s.at("2026-12-31T14:59:00Z")
		apitest.Eventually(t, "the reset frees the customer", func() bool { return s.charge(1).Status == 200 })
		ticket := s.reserve(50)
		s.at("2026-12-31T15:30:00Z")
		s.charge(7).Has(`{"remaining": 93}`)
		s.settle(ticket, 20)
		s.awaitStatements("used,final", `[[7,false],[121,false]]`)

		s.at("2026-12-31T16:00:00Z")
		s.awaitStatements("from,to,used,final", `[["2026-12-31T15:00:00Z","2027-01-31T15:00:00Z",7,false],["2026-11-30T15:00:00Z","2026-12-31T15:00:00Z",121,true]]`)
		s.await(s.Caller, "/v1/deliveries", "items.#.status", `["delivered"]`)
		id := s.Get("/v1/statements?final=true").Has(`{"items.#": 1}`).Text("items.0.id")
		mu.Lock()
		defer mu.Unlock()
		assert.Equal(t, []string{`/books["statement.final","` + id + `",121]`}, heard)
		s.Get("/v1/statements?from=2027-01-01").Has(`{"items.#.used": [7]}`)
		s.Get("/v1/statements?to=2026-12-31T15:00:00Z").Has(`{"items.#.used": [121]}`)
	})
}

func TestExportKeepsNamesAsText(t *testing.T) {
	t.Parallel()
	s := openShop(t, `"limit": 100`)
	s.NewKey(`{"name": "k2", "plan": "p", "owner": "=1+1,x"}`).Check(`{"cost": 3}`).Is(200)
	s.await(s.Caller, "/v1/statements", "items.#", "1")
	assert.Regexp(t, `^id,owner,plan,rule,from,to,used,included,credits,overage,final
stm_\w+,"'=1\+1,x",p,spend,2026-12-01T00:00:00Z,2027-01-01T00:00:00Z,3,3,0,0,false
$`, s.Get("/v1/statements/export").Is(200).Body)
}

func TestCyclesMeetAfterANewBillingDayAndASilence(t *testing.T) {
	onBoth(t, `"limit": 100`, func(_ *testing.T, s *shop) {
		s.charge(1).Is(200)
		s.awaitStatements("used", `[[1]]`)
		s.Put("/v1/owners/acme", `{"anchor_day": 15}`).Is(201)
		s.at("2026-12-20T00:00:00Z")
		s.charge(2).Is(200)
		s.awaitStatements("used", `[[3]]`)
		s.at("2027-02-20T00:00:00Z")
		s.charge(4).Is(200)
		s.awaitStatements("to,used,final", `[["2027-03-15T00:00:00Z",4,false],["2027-02-15T00:00:00Z",0,true],["2027-01-15T00:00:00Z",0,true],["2027-01-01T00:00:00Z",3,true]]`)
		s.Get("/v1/statements?used=true").Has(`{"items.#.used": [4, 3]}`)
	})
}
