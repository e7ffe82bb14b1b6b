package delivery_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/mail/mailtest"
)

func linkBody(message mailtest.Message) string { return `{"secret": "` + message.LinkSecret() + `"}` }

func (r *rig) confirmAll(server *mailtest.Server) {
	r.T.Helper()
	for _, message := range server.Messages() {
		r.API.As(r.T, "").Post("/v1/confirm", linkBody(message)).Is(200)
	}
}

func mailsTo(server *mailtest.Server, address, subject string) []mailtest.Message {
	return slices.DeleteFunc(server.Messages(), func(m mailtest.Message) bool { return m.To[0] != address || !strings.Contains(m.Subject, subject) })
}

func mailChannel(team *apitest.Team, address string) *apitest.Response {
	return team.Post("/v1/channels", `{"name": "c", "type": "email", "to": ["`+address+`"]}`).Is(201)
}

func TestAStrangerMustConfirm(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		server := withMail(r)
		anyone := r.API.As(t, "")
		channel := r.Post("/v1/channels", `{"name": "Buy pills", "type": "email", "to": ["Ops@example.com", "`+strings.ToUpper(r.Email)+`"]}`).
			Is(201).Has(`{"pending.#.address": ["Ops@example.com"], "pending.0.error": null}`)
		path := "/v1/channels/" + channel.Text("id")
		require.Len(t, server.Messages(), 1)
		first := server.Messages()[0]
		assert.NotContains(t, first.Subject+first.Text, "pills")
		r.test(channel).Has(`{"delivered": true}`)
		r.Patch(path, `{"name": "c"}`).Has(`{"pending.#": 1}`)
		assert.Len(t, mailsTo(server, "Ops@example.com", ""), 1)

		r.Post(path+"/confirmations", `{}`).Is(200).Has(`{"pending.#": 1}`)
		anyone.Post("/v1/confirm", linkBody(first)).Fails(404, "a newer one")
		anyone.Post("/v1/confirm", `{"secret": "hgc_1"}`).Fails(400, "not whole")
		link := linkBody(mailsTo(server, "Ops@example.com", "")[1])
		anyone.Post("/v1/confirm/preview", link).Has(`{"address": "ops@example.com", "confirmed": false}`)
		r.Get(path).Has(`{"pending.#": 1}`)
		anyone.Post("/v1/confirm", link).Has(`{"confirmed": true}`)
		r.Get(path).Has(`{"pending": null, "etag": "` + r.Patch(path, `{}`).Text("etag") + `"}`)
		r.Post(path+"/confirmations", `{}`).Fails(409, "yet to confirm")
		r.test(channel)
		assert.Len(t, mailsTo(server, "Ops@example.com", "Test of"), 1)

		mailChannel(r.Team, "ops@example.com").Has(`{"pending": null}`)
		mailChannel(r.API.SignUp(t), "ops@example.com").Has(`{"pending.#": 1}`)
		r.clock.Advance(8 * 24 * time.Hour)
		anyone.Post("/v1/confirm", linkBody(mailsTo(server, "ops@example.com", "")[0])).Fails(404, "expired")
	})
}

func TestANoticeWaitsForTheFirstRecipientToConfirm(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := withMail(r)
	server.Refuse("ops@example.com", 451)
	channel := mailChannel(r.Team, "ops@example.com").Has(`{"pending.0.asked_at": null}`)
	assert.Contains(t, channel.Text("pending.0.error"), "mailbox unavailable")
	r.test(channel).Has(`{"error": "no recipient has confirmed their address yet"}`)
	r.enqueue(delivery.Notice{Title: "Firing"})
	wait := r.awaitRetry()
	server.Refuse("ops@example.com", 0)
	r.Post("/v1/channels/"+channel.Text("id")+"/confirmations", `{"address": "OPS@example.com"}`).Has(`{"pending.0.error": null}`)
	r.confirmAll(server)
	r.clock.Advance(wait)
	r.await(1, "status=delivered")
}

func TestRecipientsOfAnEarlierReleaseNeedNotConfirm(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := withMail(r)
	r.sql(func(tx *gorm.DB) error {
		return tx.Exec(`INSERT INTO channels (id, tenant_id, name, type, target, created_at) VALUES ('chn_1', ?, 'c', 'email', '{"to":["old@example.com"]}', ?)`,
			r.tenantID, r.clock.Now()).Error
	})
	r.test(r.Patch("/v1/channels/chn_1", `{"to": ["new@example.com", "old@example.com"]}`).Has(`{"pending.#.address": ["new@example.com"]}`))
	assert.Len(t, mailsTo(server, "old@example.com", "Test of"), 1)
	assert.Empty(t, mailsTo(server, "new@example.com", "Test of"))
}

func TestStrangersCannotUseUpWhatAlertsNeed(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		server := withMail(r)
		channel := mailChannel(r.Team, "ann+alerts@example.com")
		r.confirmAll(server)
		for i := range 4 {
			address := fmt.Sprintf("ann+%d@example.com", i)
			stranger := &apitest.Team{Caller: r.API.As(t, r.Post("/v1/signup", `{"email": "`+address+`", "password": "a password", "tenant": "T"}`).Text("token"))}
			asMember := mailChannel(stranger, address)
			for range 11 {
				stranger.Post("/v1/channels/"+asMember.Text("id")+"/test", "").Is(200)
			}
			for range 4 {
				mailChannel(stranger, "ann+alerts@example.com")
			}
		}
		assert.Len(t, mailsTo(server, "ann+alerts@example.com", "Confirm"), 10)
		assert.Len(t, mailsTo(server, "ann+0@example.com", "Test of"), 10)
		assert.Len(t, server.Messages(), 10+20)

		r.test(channel).Has(`{"delivered": true}`)
		r.enqueue(delivery.Notice{Title: "Firing"})
		r.await(1, "status=delivered")
	})
}

func TestAFullMailboxWaitsAloneAndLosesNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := withMail(r)
	both := r.create(`"type": "email", "to": ["ops@example.com", %q]`, r.Email)
	r.confirmAll(server)
	r.enqueueMany(60, "alert.firing", r.create(`"type": "email", "to": [%q]`, r.Email))
	r.await(60, "status=delivered")
	r.enqueueMany(2, "alert.resolved", both)
	r.awaitPostponed(2)
	assert.Len(t, mailsTo(server, "ops@example.com", "resolved"), 2)
	assert.Empty(t, mailsTo(server, r.Email, "resolved"))

	r.clock.Advance(time.Hour)
	r.await(62, "status=delivered")
	assert.Len(t, mailsTo(server, "ops@example.com", "resolved"), 2)
	assert.Len(t, mailsTo(server, r.Email, "resolved"), 2)
}

func TestQuotaNoticesCannotFillAMailboxForAlerts(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := withMail(r)
	r.enqueueMany(61, "quota.reached", r.create(`"type": "email", "to": [%q]`, r.Email))
	r.awaitPostponed(1)
	r.enqueue(delivery.Notice{Type: "alert.firing", Title: "Firing"})
	r.await(61, "status=delivered")
	assert.Len(t, mailsTo(server, r.Email, "Firing"), 1)
}

func TestMailThatWasNotTakenIsNotCounted(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := withMail(r)
	channel := mailChannel(r.Team, r.Email)
	server.Refuse(r.Email, 451)
	for range 11 {
		assert.Contains(t, r.test(channel).Text("error"), "mailbox unavailable")
	}
}
