package delivery_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/apitest"
)

func (r *rig) pager(hook *receiver) (path string) {
	return r.create(`"type": "pagerduty", "url": %q, "routing_key": %q`, hook.URL, routingKey)
}

func aboutIncident(noticeType, id string) delivery.Notice {
	return delivery.Notice{Thread: "alt_1", Type: noticeType, Title: "Firing: x", Data: map[string]string{"incident": id}, URL: incidentLink}
}

func TestAResolveNeverOvertakesItsTrigger(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t, answer(500, ""))
		path := r.pager(hook)
		r.enqueue(aboutIncident("alert.firing", "inc_1"))
		r.enqueue(aboutIncident("alert.resolved", "inc_1"))
		r.awaitWhileTimePasses(2, "status=delivered")
		r.Delete(path).Is(204)
		r.API.Restart(t)
		assert.Equal(t, []string{`["trigger","inc_1"]`, `["trigger","inc_1"]`, `["resolve","inc_1"]`}, hook.values("[event_action,dedup_key]"))
		assert.Equal(t, `["`+routingKey+`","Firing: x","Headgate","error","`+incidentLink+`"]`,
			hook.values("[routing_key,payload.summary,payload.source,payload.severity,client_url]")[0])
	})
}

func TestAStatementIsResolvedAtOnceButAReachedQuotaPages(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t), newReceiver(t, answer(202, ""), answer(503, ""))
	r.pager(hook)
	r.enqueue(delivery.Notice{Type: "statement.final", Title: "Final", Data: map[string]int{"used": 1}})
	id := r.awaitWhileTimePasses(1, "status=delivered").Text("items.0.id")
	r.enqueue(aboutIncident("quota.reached", "inc_2"))
	r.await(2, "status=delivered")
	assert.Equal(t, []string{"trigger", "resolve", "trigger", "resolve", "trigger"}, hook.values("event_action"))
	assert.Equal(t, []string{id, id, id, id, "inc_2"}, hook.values("dedup_key"))
}

func TestATestLeavesNoIncidentOpen(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t, answer(202, ""), answer(202, ""), answer(202, ""), answer(503, ""))
		path := r.pager(hook)
		r.Post(path+"/test", "").Has(`{"delivered": true}`)
		r.await(0, "")
		r.Post(path+"/test", "").Has(`{"delivered": false}`)
		r.clock.Advance(time.Minute)
		r.await(1, "status=delivered")
		assert.Equal(t, []string{"trigger", "resolve", "trigger", "resolve", "resolve"}, hook.values("event_action"))
		assert.Equal(t, hook.values("dedup_key")[2], hook.values("dedup_key")[4])
	})
}

func TestAChannelThatLosesItsKeyResolvesWhatItOpened(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		const otherKey = "00000000000000000000000000000000"
		hook := newReceiver(t, answer(202, ""), answer(503, ""))
		path := r.pager(hook)
		sent := func(count int) {
			apitest.Eventually(t, "the resolve arrives", func() bool { return len(hook.got()) == count })
		}
		r.enqueue(aboutIncident("alert.firing", "inc_1"))
		r.await(1, "status=delivered")
		r.Patch(path, `{"routing_key": "`+otherKey+`"}`).Is(200)
		sent(3)
		r.enqueue(aboutIncident("alert.firing", "inc_2"))
		r.await(2, "status=delivered")
		r.Delete(path).Is(204)
		sent(5)
		events := hook.values("[event_action,dedup_key,routing_key]")
		assert.Equal(t, `["resolve","inc_1","`+routingKey+`"]`, events[2])
		assert.Equal(t, `["resolve","inc_2","`+otherKey+`"]`, events[4])
	})
}
