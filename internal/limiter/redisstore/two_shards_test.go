package redisstore

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/limiter/redisconn"
	"github.com/headgate-quota/headgate/internal/testserver"
)

// apart finds an owner on the first master whose tenant's counters are on the second.
func apart(servers *testserver.Cluster) limiter.Owner {
	for half := redisconn.SlotCount / len(servers.Masters); ; {
		owner := limiter.NewOwner(lt.FreshOwner().Name, "acme")
		if slotOf(owner) < half && slotOf(owner.In(limiter.TenantScope)) >= half {
			return owner
		}
	}
}

func onBothScopes(owner limiter.Owner, tenantLimit int64) *limiter.Check {
	check := countOn(owner, "own")
	shared := owner.In(limiter.TenantScope).ID("all")
	check.Claims = append(check.Claims, limiter.Claim{Counter: shared, Scope: limiter.TenantScope, Rule: lt.WindowOf(tenantLimit, lt.Day), Cost: 1})
	return check
}

func bothScopesUnderContention(t *testing.T, servers *testserver.Cluster, store *Store) {
	tenant := apart(servers).Tenant
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			owner, passed := limiter.NewOwner(tenant, strconv.Itoa(caller)), 0
			for range 20 {
				checks := []*limiter.Check{onBothScopes(owner, 100), onBothScopes(owner, 100)}
				assert.NoError(t, lt.DecideAll(store, checks...))
				passed += int(flag(checks[0].Result.Allowed) + flag(checks[1].Result.Allowed))
			}
			assert.EqualValues(t, passed, usedOf(t, store, owner, "own"), "what the tenant's limit refused was given back")
		})
	}
	callers.Wait()
	assert.EqualValues(t, 100, usedOf(t, store, limiter.NewOwner(tenant, ""), "all"))
}

func ownersPartIsGivenBackIfTheTenantsFails(t *testing.T, servers *testserver.Cluster, store *Store) {
	owner := apart(servers)
	servers.Masters[1].Freeze()
	restore := store.servers.At(slotOf(owner.In(limiter.TenantScope))).giveUpAfter(time.Second)
	assert.ErrorIs(t, lt.DecideAll(store, onBothScopes(owner, 1)), limiter.ErrUnavailable)
	overOwnLimit := onBothScopes(owner, 1)
	overOwnLimit.Claims[0].Rule.Limit = 0
	assert.NoError(t, lt.DecideAll(store, overOwnLimit), "the owner's rejection stands")
	assert.False(t, overOwnLimit.Result.Allowed)
	restore()
	servers.Masters[1].Thaw()
	assert.Zero(t, usedOf(t, store, owner, "own"))
}

func refusedCheckLeavesAWarmUpCold(t *testing.T, servers *testserver.Cluster, store *Store) {
	owner := apart(servers)
	for _, tenantLimit := range []int64{0, 0, 1} {
		check := onBothScopes(owner, tenantLimit)
		check.Claims[0].Rule = lt.WarmUpOf(1, time.Minute, 0)
		require.NoError(t, lt.DecideAll(store, check))
		assert.True(t, check.Result.Verdicts[0].Allowed)
		assert.Equal(t, tenantLimit == 1, check.Result.Allowed)
	}
}

// failCall has the nth call to an owner's server fail, after it has run or in place of running.
func failCall(store *Store, owner limiter.Owner, nth int, runs bool, failure error) {
	master := store.servers.At(slotOf(owner))
	master.batcher.send = func(jobs []*job) error {
		if nth--; nth != 0 {
			return master.send(jobs)
		}
		if runs {
			_ = master.send(jobs)
			jobs[0].answered = false
		}
		return failure
	}
}

func halfDecidedKeyIsSoonFree(t *testing.T, servers *testserver.Cluster, store *Store) {
	owner, clock := apart(servers), &lt.Clock{}
	store.config.Now, store.config.Timeout = clock.Now, 10*time.Second
	send := func() *limiter.Check {
		check := onBothScopes(owner, 5)
		check.Idempotency = &limiter.Idempotency{ID: owner.ID("key"), TTL: time.Hour, Memo: []byte("memo")}
		store.Decide(t.Context(), check)
		return check
	}
	failCall(store, owner, 1, true, limiter.ErrUnavailable)
	require.ErrorIs(t, send().Err, limiter.ErrUnavailable)
	require.ErrorIs(t, send().Err, errHalfDecided)
	clock.Advance(3 * store.config.Timeout)
	require.True(t, send().Result.Allowed)
	clock.Advance(time.Hour - time.Second)
	assert.NotNil(t, send().Result.Replay)
	assert.EqualValues(t, 1, usedOf(t, store, owner.In(limiter.TenantScope), "all"))
}

func shedSecondPartIsGivenBack(t *testing.T, servers *testserver.Cluster, store *Store) {
	owner := apart(servers)
	for store.servers.At(slotOf(owner)) != store.servers.At(slotOf(owner.In(limiter.TenantScope))) {
		owner = limiter.NewOwner(owner.Tenant, lt.FreshOwner().Name)
	}
	failCall(store, owner, 2, false, limiter.ErrOverloaded)
	require.ErrorIs(t, lt.DecideAll(store, onBothScopes(owner, 1)), limiter.ErrOverloaded)
	assert.Zero(t, usedOf(t, store, owner, "own"))
}

func ownersTicketLeavesNothingWithTheTenant(t *testing.T, servers *testserver.Cluster, store *Store) {
	r := lt.RigOn(t, store)
	r.Owner = apart(servers)
	check := onBothScopes(r.Owner, 1)
	check.Claims[0], check.Ticket = r.Claim(lt.SlotsOf(1, time.Minute), 1), r.NewTicket()
	require.True(t, r.Decide(check).Allowed)
	tenant := r.Owner.In(limiter.TenantScope)
	assert.Zero(t, servers.Do(1, "EXISTS", Key(tenant, tenant.ID(string(check.Ticket.ID[:])))))

	failCall(store, tenant, 1, false, limiter.ErrUnavailable)
	held := lt.Reservation{Ticket: check.Ticket.ID, Claim: check.Claims[0], Charge: r.Ticket(check.Ticket.ID).Charges[0]}
	assert.True(t, r.Renew(held))
	assert.True(t, r.Settle(held, 0))
}
