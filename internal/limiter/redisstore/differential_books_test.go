package redisstore

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/memstore"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// TestGoAndLuaAgreeOnBooks plays one owner's billing on both stores, with grants, copies, resets and refunds.
func TestGoAndLuaAgreeOnBooks(t *testing.T) {
	clock := &lt.Clock{}
	lua := openRedis(t, testserver.RedisURL(t), clock.Now)
	rapid.Check(t, func(t *rapid.T) {
		clock.At(lt.Microseconds(rapid.Int64Range(0, 40*lt.Day.Microseconds()).Draw(t, "start")))
		h := &billingHistory{twins: twins{clock, [2]bookStore{memstore.New(memstore.Config{Now: clock.Now}), lua}, lt.FreshOwner()}}
		h.edit(t)
		for range 40 {
			lt.Pick(t, "step", h.check, h.check, h.check, h.check, h.settle, h.settle, h.grant, h.void, h.copy, h.reset, h.edit, h.wait, h.wait)(t)
		}
		h.copy(t)
	})
}

type bookStore interface {
	limiter.Store
	limiter.Books
}

// twins are the two stores, with one clock and one owner.
type twins struct {
	clock  *lt.Clock
	stores [2]bookStore
	owner  limiter.Owner
}

func (h *twins) decide(t *rapid.T, check limiter.Check) {
	onBothStores(t, h, func(store bookStore) limiter.Result {
		own := check
		store.Decide(context.Background(), &own)
		require.NoError(t, own.Err)
		return own.Result
	})
}

func (h *twins) settleWith(t *rapid.T, id limiter.ID, correct func(*limiter.Ticket) []limiter.Correction) {
	onBothStores(t, h, func(store bookStore) *limiter.Ticket {
		ticket, err := store.Ticket(context.Background(), h.owner, id)
		if ticket != nil {
			_, err = store.Settle(context.Background(), limiter.Settlement{Owner: h.owner, Ticket: id, Corrections: correct(ticket)})
		}
		require.NoError(t, err)
		return ticket
	})
}

type billingHistory struct {
	twins
	rule    algorithm.Rule
	tickets []limiter.Check
	waits   int
	// book and wallet are the database's copies.
	book   algorithm.Book
	wallet algorithm.Wallet
}

func onBothStores[T any](t *rapid.T, h *twins, do func(bookStore) T) T {
	inGo := do(h.stores[0])
	require.Equal(t, inGo, do(h.stores[1]), "expected is Go's, actual is Lua's")
	return inGo
}

func (h *billingHistory) claim(cost int64, role limiter.Role) limiter.Claim {
	claim := limiter.Claim{Counter: h.owner.ID("book"), Rule: h.rule, Cost: cost, Role: role}
	if h.rule.Credits {
		claim.Other = h.owner.Wallet("r")
	}
	return claim
}

func (h *billingHistory) edit(t *rapid.T) {
	h.rule = algorithm.Rule{
		Algorithm: algorithm.CalendarWindow, Billed: true, Limit: lt.Pick[int64](t, "limit", 0, 10, 25), Overage: lt.Pick[int64](t, "overage", 0, 0, 15),
		Credits: lt.Pick(t, "credits", true, true, false), Calendar: algorithm.Calendar{Cycle: algorithm.Day, Zone: lt.Pick(t, "zone", "", "", "Asia/Kathmandu")},
	}
}

func (h *billingHistory) wait(t *rapid.T) {
	left := h.rule.Calendar.End(h.clock.Now()).Sub(h.clock.Now())
	h.clock.Advance(lt.Pick(t, "wait", time.Second, 40*time.Minute, left-time.Minute, left))
	if h.waits++; h.waits%4 == 0 {
		h.copy(t) // as the database does, long before a cycle is forgotten
	}
}

func (h *billingHistory) check(t *rapid.T) {
	role := lt.Pick(t, "role", limiter.Enforce, limiter.Enforce, limiter.Enforce, limiter.Force, limiter.Shadow, limiter.Fill)
	check := limiter.Check{Owner: h.owner, Claims: []limiter.Claim{h.claim(rapid.Int64Range(0, 20).Draw(t, "cost"), role)}}
	if role != limiter.Force && lt.Pick(t, "with a bucket", false, true) { // a check forces all its claims or none
		bucket := algorithm.Rule{Algorithm: algorithm.Bucket, Limit: 2, Burst: 2, Period: time.Hour}
		check.Claims = append(check.Claims, limiter.Claim{Counter: h.owner.ID("bucket"), Rule: bucket, Cost: 1})
	}
	switch lt.Pick(t, "kind", "", "", "reserve", "reserve", "dry run") {
	case "reserve":
		check.Ticket = &limiter.Ticket{ID: h.owner.ID("ticket", strconv.Itoa(len(h.tickets))), TTL: time.Hour}
		h.tickets = append(h.tickets, check)
	case "dry run":
		check.DryRun = true
	}
	h.decide(t, check)
}

func (h *billingHistory) settle(t *rapid.T) {
	if len(h.tickets) == 0 {
		return
	}
	check, change := lt.Pick(t, "ticket", h.tickets[max(len(h.tickets)-3, 0):]...), rapid.Int64Range(-20, 10).Draw(t, "change")
	h.settleWith(t, check.Ticket.ID, func(ticket *limiter.Ticket) []limiter.Correction {
		if change <= 0 {
			return limiter.GiveBack(check.Claims[0], -change, ticket.Charges[0])
		}
		more := check.Claims[0]
		more.Cost = change
		return []limiter.Correction{{Claim: more}}
	})
}

func (h *billingHistory) grant(t *rapid.T) {
	expires := h.clock.Now().Add(lt.Pick(t, "life", time.Hour, lt.Day, 300*lt.Day)).UnixMicro()
	serial := algorithm.FirstGrant + int64(len(h.wallet.Grants))
	h.wallet.Grants = append(h.wallet.Grants, algorithm.Grant{Serial: serial, Amount: rapid.Int64Range(1, 30).Draw(t, "amount"), Expires: expires})
	h.copy(t)
}

func (h *billingHistory) void(t *rapid.T) {
	if len(h.wallet.Grants) > 0 {
		h.wallet.Grants[0].Expires = 0
		h.copy(t)
	}
}

func (h *billingHistory) reset(t *rapid.T) {
	require.NoError(t, onBothStores(t, &h.twins, func(store bookStore) error {
		return store.Reset(context.Background(), h.owner, []limiter.Claim{h.claim(0, limiter.Enforce)})
	}))
}

func (h *billingHistory) copy(t *rapid.T) {
	h.book = onBothStores(t, &h.twins, func(store bookStore) algorithm.Book {
		asked := &limiter.BookSync{Sync: limiter.Sync{Owner: h.owner, ID: h.owner.ID("book")}, Book: h.book, Final: h.clock.Now().Add(-time.Hour).UnixMicro()}
		store.SyncBooks(context.Background(), []*limiter.BookSync{asked})
		require.NoError(t, asked.Err)
		if len(asked.Book.Cycles) == 0 {
			return algorithm.Book{} // the database keeps no copy of nothing
		}
		return asked.Book
	})
	h.wallet = onBothStores(t, &h.twins, func(store bookStore) algorithm.Wallet {
		asked := &limiter.WalletSync{Sync: limiter.Sync{Owner: h.owner, ID: h.owner.Wallet("r")}, Wallet: h.wallet, LastSerial: 1000}
		store.SyncWallets(context.Background(), []*limiter.WalletSync{asked})
		require.NoError(t, asked.Err)
		return asked.Wallet
	})
}
