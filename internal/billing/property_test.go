package billing_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// TestStatementsAddUpToWhatWasAdmitted has nodes that are cut off from the database and then stop, which to billing is the
// same as being killed: what they have not copied stays in Redis alone.
func TestStatementsAddUpToWhatWasAdmitted(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := &trade{shop: openShop(t, `"limit": 40, "credits": true, "overage": 60`, ownRedis(testserver.StartRedis(t))), Rand: rand.New(rand.NewPCG(seed, 13))}
			steps := []func(){h.check, h.check, h.check, h.record, h.reserveSome, h.reserveSome, h.settleOne, h.settleOne, h.topUp, h.pardon, h.newTerms, h.nearTheEnd, h.aWhile}
			for i := range 120 {
				if steps[h.IntN(len(steps))](); i%40 == 39 {
					h.crash()
				}
			}
			h.clock.Advance(33 * 24 * time.Hour)
			h.await(h.Caller, "/v1/statements?final=false", "items.#", "0")
			h.compare()
		})
	}
}

type trade struct {
	*shop
	*rand.Rand
	admitted int64
	tickets  []reservation
}

type reservation struct {
	ticket string
	cost   int
	at     time.Time
}

func (h *trade) check() {
	if cost := h.IntN(30); h.charge(cost).Status == 200 {
		h.admitted += int64(cost)
	}
}

func (h *trade) record() {
	cost := h.IntN(30)
	h.key.Post("/v1/record", fmt.Sprintf(`{"cost": %d}`, cost)).Is(200)
	h.admitted += int64(cost)
}

func (h *trade) reserveSome() {
	cost := 1 + h.IntN(30)
	if answer := h.key.Check(fmt.Sprintf(`{"cost": %d, "reserve": true}`, cost)); answer.Status == 200 {
		h.admitted, h.tickets = h.admitted+int64(cost), append(h.tickets, reservation{answer.Text("ticket"), cost, h.clock.Now()})
	}
}

func (h *trade) settleOne() {
	h.tickets = slices.DeleteFunc(h.tickets, func(r reservation) bool { return h.clock.Now().Sub(r.at) >= time.Hour })
	if len(h.tickets) > 0 {
		actual := h.IntN(40)
		h.settle(h.tickets[0].ticket, actual)
		h.admitted, h.tickets = h.admitted+int64(actual-h.tickets[0].cost), h.tickets[1:]
	}
}

func (h *trade) topUp()  { h.grant(fmt.Sprintf(`"amount": %d`, 1+h.IntN(40))) }
func (h *trade) pardon() { h.Post("/v1/keys/"+h.key.ID+"/counters/reset", `{}`).Is(200) }
func (h *trade) aWhile() { h.clock.Advance(time.Duration(h.IntN(40)) * time.Minute) }

func (h *trade) newTerms() {
	zone := []string{"UTC", "Pacific/Auckland", "America/St_Johns"}[h.IntN(3)]
	name := fmt.Sprint("plan-", h.IntN(2))
	h.Put("/v1/plans/"+name, spend(fmt.Sprintf(`"limit": %d, "credits": true, "overage": 60, "timezone": %q`, h.IntN(80), zone)))
	h.Put("/v1/owners/acme", fmt.Sprintf(`{"plan": %q, "anchor_day": %d}`, name, 1+h.IntN(31)))
}

// nearTheEnd first lets the nodes copy the book, since in real time no cycle waits a week for that.
func (h *trade) nearTheEnd() {
	h.compare()
	if ends := h.key.Get("/v1/quota").At("rules.0.resets_at").Time(); ends.Sub(h.clock.Now()) > 10*time.Minute {
		h.clock.Set(ends.Add(-10 * time.Minute))
	}
}

func (h *trade) crash() {
	var link apitest.DatabaseLink
	doomed := h.API.Another(h.t, link.Insert)
	h.nearTheEnd()
	h.key.Via(doomed).Post("/v1/record", `{"cost": 17}`).Is(200)
	link.Cut()
	require.NoError(h.t, doomed.Node.Close())
	h.admitted += 17
	h.clock.Advance(11 * time.Minute)
}

func (h *trade) compare() {
	var statements []gjson.Result
	var sum int64
	defer func() { require.Equal(h.t, h.admitted, sum) }()
	apitest.Eventually(h.t, "the statements add up", func() bool {
		statements, sum = h.Get("/v1/statements?limit=1000").At("items").Array(), 0
		for _, statement := range statements {
			sum += statement.Get("included").Int() + statement.Get("credits").Int() + statement.Get("overage").Int()
		}
		return sum == h.admitted
	})
	for i := 1; i < len(statements); i++ {
		require.Equal(h.t, statements[i].Get("to").String(), statements[i-1].Get("from").String())
		require.Less(h.t, statements[i-1].Get("from").String(), statements[i-1].Get("to").String())
	}
}
