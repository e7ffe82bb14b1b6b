package delivery_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/apitest"
)

func TestABotsRateHoldsOverChannelsNodesAndTests(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		if r.API.Config.DatabaseURL != "" {
			r.API.Another(t)
		}
		hook := newReceiver(t)
		first := r.create(`"type": "dingtalk", "url": %q`, hook.URL+"/send?access_token=one")
		second := r.create(`"type": "dingtalk", "url": %q`, hook.URL+"/send?other=1&access_token=one")
		r.Post(first+"/test", "").Has(`{"delivered": true}`)
		r.enqueueMany(15, "alert.firing", first)
		r.enqueueMany(15, "alert.firing", second)
		r.awaitPostponed(11)
		assert.Len(t, hook.got(), 20)
		r.Post(second+"/test", "").Is(200).Has(`{"delivered": false, "error": "too much has been sent there lately; try again in 1m5s"}`)
		r.Post(r.create(`"type": "dingtalk", "url": %q`, hook.URL+"/send?access_token=two")+"/test", "").Has(`{"delivered": true}`)

		r.clock.Advance(65 * time.Second)
		r.await(30, "status=delivered").Has(`{"items.#(attempts!=1)#|#": 0}`)
		assert.Len(t, hook.got(), 32)
	})
}

func TestAskingForAPauseStopsEveryNoticeToThatURL(t *testing.T) {
	t.Parallel()
	for kind, throttle := range map[string]http.HandlerFunc{
		"discord": answer(429, `{"retry_after": 42.5}`, "Retry-After", "1"),
		"wecom":   answer(429, "", "Retry-After", "43"),
	} {
		r, hook := newRig(t), newReceiver(t, throttle)
		r.enqueueMany(2, "alert.firing", r.create(`"type": %q, "url": %q`, kind, hook.URL))
		assert.InDelta(t, 42.75, r.awaitRetry().Seconds(), 0.25)
		r.enqueueMany(1, "alert.firing", r.create(`"type": %q, "url": %q`, kind, hook.URL))
		r.awaitPostponed(3)
		assert.Len(t, hook.got(), 1)
		r.clock.Advance(43 * time.Second)
		r.await(3, "status=delivered")
	}
}

func TestTheMostUrgentNoticeGoesFirst(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t)
		path := r.create(`"type": "slack", "url": %q`, hook.URL)
		r.enqueueMany(2, "statement.final", path)
		r.await(1, "status=delivered")
		r.enqueueMany(2, "quota.reached", path)
		r.enqueue(delivery.Notice{Type: "alert.firing", Title: "Firing"})
		assert.Contains(t, r.Post(path+"/test", "").Text("error"), "try again in 2s")
		r.awaitWhileTimePasses(5, "status=delivered")
		assert.Equal(t, []string{"statement.final 0", "Firing", "quota.reached 0", "quota.reached 1", "statement.final 1"}, hook.values("text"))
	})
}

func TestATenantCannotRunUpDiscordsRefusals(t *testing.T) {
	t.Parallel()
	refusals := make([]http.HandlerFunc, 50)
	for i := range refusals {
		refusals[i] = answer(401, "")
	}
	r, hook := newRig(t), newReceiver(t, refusals...)
	path := r.create(`"type": "discord", "url": %q`, hook.URL)
	for i := range len(refusals) + 1 {
		r.Patch(path, fmt.Sprintf(`{"url": "%s/%d"}`, hook.URL, i)).Is(200)
		r.Post(path+"/test", "").Has(`{"delivered": false}`)
	}
	assert.Len(t, hook.got(), len(refusals))
	other := r.API.SignUp(t)
	id := other.Post("/v1/channels", `{"name": "c", "type": "discord", "url": "`+hook.URL+`"}`).Text("id")
	other.Post("/v1/channels/"+id+"/test", "").Has(`{"delivered": true}`)
}

func TestABacklogEndsAfterThreeDays(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t), newReceiver(t)
	path := r.create(`"type": "wecom", "url": %q`, hook.URL)
	r.enqueueMany(43, "alert.firing", path)
	r.enqueueMany(1, "alert.resolved", path)
	r.awaitPostponed(24)
	r.clock.Advance(73 * time.Hour)
	assert.Contains(t, r.await(3, "status=failed").Text("items.0.last_error"), "waited three days")
	r.await(1, "status=pending").Has(`{"items.0.type": "alert.resolved"}`)
}

func TestTheTailOfALongBacklogIsNotDue(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		r.enqueueMany(310, "alert.firing", r.create(`"type": "slack", "url": %q`, newReceiver(t).URL))
		apitest.Eventually(t, "only the last eight are postponed", func() bool {
			times := r.Get("/v1/deliveries").At("items.#.next_try_at").Array()
			return times[7].Time().After(r.clock.Now()) && times[8].Time().Equal(r.clock.Now())
		})
	})
}
