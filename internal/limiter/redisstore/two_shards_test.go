package redisstore

import (
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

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
	restore()
	servers.Masters[1].Thaw()
	assert.Zero(t, usedOf(t, store, owner, "own"))
}
