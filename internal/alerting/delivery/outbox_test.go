package delivery_test

import (
	"errors"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/dbloop"
	"github.com/headgate-quota/headgate/internal/fault"
)

// sender is the sending half of one more node, on connections of its own.
func (r *rig) sender() (*delivery.Service, *database.DB) {
	db := r.API.Database(r.T)
	service := delivery.Open(delivery.Config{
		Env:     dbloop.Env{DB: db, Logger: quiet, Now: r.clock.Now},
		Allowed: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")},
	})
	r.T.Cleanup(func() { _ = service.Close() })
	return service, db
}

func TestEveryTryIsSignedUnderOneID(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t, answer(500, "boom"), answer(429, "later", "Retry-After", "90"))
		verifier, err := standardwebhooks.NewWebhook(r.channel("webhook", hook.URL).Text("secret"))
		require.NoError(t, err)
		r.enqueue(delivery.Notice{Thread: "t", Type: "alert.firing", Data: map[string]any{"checks": 1<<53 + 1, "user": "a\x00b"}})

		assert.InDelta(t, time.Second, r.awaitRetry(), float64(100*time.Millisecond))
		r.await(1, "status=pending").Has(`{"items.0.attempts": 1, "items.0.last_error": "the receiver answered 500 Internal Server Error: boom"}`)
		r.clock.Advance(time.Second)
		assert.Equal(t, 90*time.Second, r.awaitRetry())
		r.clock.Advance(90 * time.Second)
		log := r.await(1, "status=delivered").Has(`{"items.0.attempts": 3, "items.0.next_try_at": null, "items.0.thread": "t"}`)

		require.Len(t, hook.got(), 3)
		for _, try := range hook.got() {
			assert.NoError(t, verifier.Verify([]byte(try.body), try.header))
			assert.Equal(t, log.Text("items.0.id"), try.header.Get("Webhook-Id"))
			assert.Equal(t, `{"type":"alert.firing","timestamp":"2026-12-01T00:00:00Z","data":{"checks":9007199254740993,"user":"a\u0000b"}}`, try.body)
		}
	})
}

func TestAThreadWaitsForItsOwnEarlierNotices(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t, answer(503, ""))
		r.channel("webhook", hook.URL)
		r.enqueue(delivery.Notice{Thread: "a", Type: "firing"})
		r.awaitRetry()
		r.enqueue(delivery.Notice{Thread: "a", Type: "resolved"})
		r.enqueue(delivery.Notice{Thread: "b", Type: "other"})
		r.await(1, "status=delivered&thread=b")
		r.clock.Advance(time.Second)
		r.await(3, "status=delivered")
		assert.Equal(t, []string{"firing", "other", "firing", "resolved"}, hook.types())
	})
}

func TestGivingUpLetsTheThreadGoOn(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t, answer(500, ""), answer(500, ""), answer(410, ""))
		r.channel("webhook", hook.URL)
		for _, name := range []string{"too-old", "gone", "fine"} {
			r.enqueue(delivery.Notice{Type: name})
		}
		r.awaitRetry()
		r.clock.Advance(24 * time.Hour)
		r.await(1, "status=delivered")
		r.await(2, "status=failed").Has(`{"items.#.type": ["gone", "too-old"], "items.#.attempts": [1, 2]}`)
	})
}

func TestSlowReceiversDelayNoOther(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const slowChannels = 20
		held, _ := hang(t)
		slow, quick := newReceiver(t, slices.Repeat([]http.HandlerFunc{held}, slowChannels)...), newReceiver(t)
		for range slowChannels {
			r.channel("webhook", slow.URL)
		}
		id := r.channel("webhook", quick.URL).Text("id")
		for thread := range 3 {
			r.enqueue(delivery.Notice{Thread: strconv.Itoa(thread)})
		}
		r.await(3, "status=delivered&channel="+id)
		r.await(3*slowChannels, "status=pending").Has(`{"items.#.last_error": []}`)
	})
}

func TestSeveralNodesSendEachNoticeOnceAndInOrder(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hooks := []*receiver{newReceiver(t), newReceiver(t), newReceiver(t)}
		for _, hook := range hooks {
			r.channel("webhook", hook.URL)
		}
		r.sender()
		if r.API.Config.DatabaseURL != "" {
			r.API.Another(t)
		}
		var sent []string
		for i := range 25 {
			sent = append(sent, strconv.Itoa(i))
			r.enqueue(delivery.Notice{Type: sent[i]})
		}
		r.await(len(hooks)*len(sent), "status=delivered")
		for _, hook := range hooks {
			assert.Equal(t, sent, hook.types())
		}
	})
}

func TestAnotherNodeTakesOverWhenTheLeaseEnds(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		held, _ := hang(t)
		hook := newReceiver(t, held)
		r.channel("webhook", hook.URL)
		require.NoError(t, r.API.Node.Close())
		_, itsDatabase := r.sender()
		r.enqueue(delivery.Notice{Thread: "a", Type: "orphan"})
		hook.awaitFirst(t)
		// To the others, a node that is cut off in mid-send is dead.
		require.NoError(t, itsDatabase.Close())

		r.API.Restart(t)
		r.enqueue(delivery.Notice{Thread: "b", Type: "later"})
		r.await(1, "status=delivered&thread=b")
		r.await(1, "status=pending").Has(`{"items.0.attempts": 1}`)

		// Leases run in real time, so the test ages this one in place of waiting 20 s.
		r.sql(func(tx *gorm.DB) error {
			now := database.Time(time.Now())
			return database.Found(tx.Table("deliveries").Where("leased_until <= ?", now.Add(20*time.Second)).Update("leased_until", now), "lease", "")
		})
		r.await(2, "status=delivered")
		require.Equal(t, []string{"orphan", "later", "orphan"}, hook.types())
		assert.Equal(t, hook.got()[0].header.Get("Webhook-Id"), hook.got()[2].header.Get("Webhook-Id"))
	})
}

func TestACleanStopFinishesItsSendAndLeavesTheRest(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		held, release := hang(t)
		hook := newReceiver(t, held)
		r.channel("webhook", hook.URL)
		require.NoError(t, r.API.Node.Close())
		stopping, _ := r.sender()
		r.enqueue(delivery.Notice{Type: "first"})
		r.enqueue(delivery.Notice{Type: "second"})
		hook.awaitFirst(t)
		time.AfterFunc(100*time.Millisecond, release)
		require.NoError(t, stopping.Close())
		assert.Equal(t, map[string]uint64{"delivered": uint64(len(hook.got())), "retried": 0, "failed": 0}, stopping.Attempts())

		r.API.Restart(t)
		r.await(2, "status=delivered").Has(`{"items.#.attempts": [1, 1]}`)
		assert.Equal(t, []string{"first", "second"}, hook.types())
	})
}

func TestEnqueueGoesOnlyWhereItIsTold(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t)
		chosen, deleted := r.channel("webhook", hook.URL).Text("id"), r.channel("webhook", hook.URL).Text("id")
		r.channel("webhook", hook.URL)
		r.Delete("/v1/channels/" + deleted).Is(204)
		stranger := r.API.SignUp(t)
		foreign := stranger.Post("/v1/channels", `{"name": "c", "type": "webhook", "url": "`+hook.URL+`"}`).Is(201).Text("id")

		r.enqueue(delivery.Notice{}, chosen, chosen, deleted, foreign)
		r.enqueue(delivery.Notice{}, []string{}...)
		undo := errors.New("undo")
		require.ErrorIs(t, r.write(func(tx *gorm.DB) error {
			assert.NoError(t, r.outbox.RequireChannels(tx, r.tenantID, []string{chosen}))
			assert.Equal(t, fault.Invalid, fault.KindOf(r.outbox.RequireChannels(tx, r.tenantID, []string{chosen, foreign})))
			assert.NoError(t, r.outbox.Enqueue(tx, delivery.Addressed{Notice: delivery.Notice{TenantID: r.tenantID}}))
			return undo
		}), undo)

		r.Get("/v1/deliveries").Has(`{"items.#.channel": ["` + chosen + `"]}`)
		stranger.Get("/v1/deliveries").Has(`{"items": []}`)
		r.Get("/v1/deliveries?status=lost").Fails(400, "status must be")
		r.Delete("/v1/channels/" + chosen).Is(204)
		r.Get("/v1/deliveries").Has(`{"items": []}`)
	})
}

func TestFinishedDeliveriesForgetEndUsersAndExpire(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.channel("webhook", newReceiver(t, answer(410, "")).URL)
		stored := func() (payloads []string) {
			r.sql(func(tx *gorm.DB) error { return tx.Table("deliveries").Pluck("payload", &payloads).Error })
			return payloads
		}
		r.enqueue(delivery.Notice{Lines: []string{"user 42"}})
		r.await(1, "status=failed")
		r.clock.Advance(time.Minute)
		r.enqueue(delivery.Notice{Lines: []string{"user 42"}})
		r.await(1, "status=delivered")
		assert.Equal(t, []string{"", ""}, stored())

		r.clock.Advance(30*24*time.Hour - time.Second)
		apitest.Eventually(t, "only the older one has expired", func() bool { return len(stored()) == 1 })
	})
}
