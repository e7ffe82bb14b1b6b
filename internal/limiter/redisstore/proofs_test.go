package redisstore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/limiter"
	lt "github.com/headgate-quota/headgate/internal/limiter/limitertest"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestSettleIsReportedLateOnlyIfItRan(t *testing.T) {
	for name, c := range map[string]struct {
		fail func(*testserver.Proxy)
		late int
	}{
		"the reply is lost":   {(*testserver.Proxy).DropNextReply, 1},
		"the request is lost": {(*testserver.Proxy).Cut, 0},
	} {
		t.Run(name, func(t *testing.T) {
			proxy, url := testserver.StartProxyFor(t, testserver.RedisURL(t))
			store := openRedis(t, url, (&lt.Clock{}).Now)
			r, late := lt.RigOn(t, store), 0
			held := r.Reserve(lt.DailyQuota, 40)
			settlement := r.Settlement(held, 13)
			settlement.Late = func() { late++ }
			c.fail(proxy)
			_, err := store.Settle(t.Context(), settlement)
			require.ErrorIs(t, err, limiter.ErrUnavailable)

			proxy.Restore()
			retried, err := store.Settle(t.Context(), settlement)
			require.NoError(t, err)
			assert.Equal(t, c.late == 0, retried)
			store.followUpSettlements()
			store.followUpSettlements()
			assert.Equal(t, c.late, late)
			assert.EqualValues(t, 13, r.Peek(lt.DailyQuota, 1).Used)
		})
	}
}

func TestProofIsDeletedOnceTheReplyHasCome(t *testing.T) {
	store := openRedis(t, testserver.RedisURL(t), nil)
	r := lt.RigOn(t, store)
	held := r.Reserve(lt.DailyQuota, 40)
	settlement := r.Settlement(held, 13)
	settlement.Late = func() { t.Error("the reply came in time") }
	_, err := store.Settle(t.Context(), settlement)
	require.NoError(t, err)
	assert.Nil(t, r.Ticket(held.Ticket))
	store.followUpSettlements()
	assert.Zero(t, store.only().Client.Exists(t.Context(), Key(r.Owner, held.Ticket)).Val())
}
