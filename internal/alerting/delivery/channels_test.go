package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/mail/mailtest"
	"github.com/headgate-quota/headgate/internal/node"
)

func (r *rig) test(channel *apitest.Response) *apitest.Response {
	r.T.Helper()
	return r.Post("/v1/channels/"+channel.Text("id")+"/test", "").Is(200)
}

func repeatTheRequest(w http.ResponseWriter, r *http.Request) {
	http.Error(w, "cannot POST "+r.RequestURI+" as "+r.Header.Get("Authorization"), http.StatusNotFound)
}

func TestSecretsAreNeverShownAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		hook := newReceiver(t, repeatTheRequest, repeatTheRequest)
		webhook := r.channel("webhook", strings.Replace(hook.URL, "//", "//me:hunter2@", 1)+"/in")
		slack := r.channel("slack", hook.URL+"/services/T0/B0/slacktoken").Has(`{"secret": null, "url": null}`)
		require.Regexp(t, "^whsec_", webhook.Text("secret"))
		path := "/v1/channels/" + webhook.Text("id")

		shown := []*apitest.Response{
			r.test(webhook).Has(`{"delivered": false, "error": "the receiver answered 404 Not Found: cannot POST xxxxx as Basic xxxxx"}`),
			r.test(slack).Has(`{"delivered": false}`),
			r.Get("/v1/channels").Has(`{"items.#.type": ["slack", "webhook"]}`),
			r.Patch(path, `{"name": "renamed", "url": "`+webhook.Text("url")+`"}`).Is(200),
			r.Get(path).Has(`{"name": "renamed"}`),
			r.test(webhook).Has(`{"delivered": true, "error": null}`),
		}
		assert.Equal(t, "Basic bWU6aHVudGVyMg==", hook.got()[2].header.Get("Authorization"), "sending back the masked URL keeps the login")
		everything := fmt.Sprint(shown, r.API.Log)
		for _, secret := range []string{"whsec_", "hunter2", "slacktoken"} {
			assert.NotContains(t, everything, secret)
		}
	})
}

func TestMendingAURLRescuesWhatIsPending(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		wrong, right := newReceiver(t, answer(404, "\x00\xff")), newReceiver(t)
		id := r.channel("webhook", wrong.URL).Text("id")
		r.enqueue(delivery.Notice{Type: "firing"})
		wait := r.awaitRetry()
		r.Patch("/v1/channels/"+id, `{"url": " `+right.URL+`\n"}`).Is(200).Has(`{"url": "` + right.URL + `"}`)
		r.clock.Advance(wait)
		r.await(1, "status=delivered")
		assert.Equal(t, []string{"firing"}, right.types())
	})
}

func TestBadChannelsAreRefused(t *testing.T) {
	t.Parallel()
	team := apitest.Start(t).SignUp(t)
	for fields, detail := range map[string]string{
		`"type": "pager"`:                                                                "type must be one of dingtalk, discord, email, feishu, pagerduty, slack, webhook, wecom",
		`"type": "webhook"`:                                                              "url is required",
		`"type": "webhook", "url": "localhost/hook"`:                                     "starts with https://",
		`"type": "slack", "url": "ftp://localhost/"`:                                     "starts with https://",
		`"type": "webhook", "to": ["a@example.com"]`:                                     "to is for an email channel",
		`"type": "webhook", "url": "http://127.0.0.1/"`:                                  "HEADGATE_WEBHOOK_ALLOW",
		`"type": "slack", "url": "http://[::ffff:127.0.0.1]:1/"`:                         "HEADGATE_WEBHOOK_ALLOW",
		`"type": "email", "to": ["a@example.com"]`:                                       "HEADGATE_SMTP_URL",
		`"type": "webhook", "url": "http://localhost/` + strings.Repeat("a", 2048) + `"`: "at most 2048 bytes",
		`"type": "wecom", "url": "http://localhost/", "secret": "s"`:                     "takes url, not secret",
		`"type": "feishu", "url": "http://localhost/", "secret": "a b"`:                  "has a space",
		`"type": "dingtalk", "secret": "SECa"`:                                           "url is required",
		`"type": "pagerduty", "url": "http://localhost/", "routing_key": "short"`:        "the 32 characters",
	} {
		team.Post("/v1/channels", `{"name": "c", `+fields+`}`).Fails(400, detail)
	}
	const valid = `{"name": "c", "type": "webhook", "url": "http://localhost:1/"}`
	var id string
	for range 100 {
		id = team.Post("/v1/channels", valid).Is(201).Text("id")
	}
	team.Post("/v1/channels", valid).Fails(409, "at most 100 channels")
	team.Patch("/v1/channels/"+id, `{"type": "slack"}`).Fails(400, "type cannot be changed")
	team.Patch("/v1/channels/"+id, `{"url": "http://127.0.0.1/"}`).Fails(400, "HEADGATE_WEBHOOK_ALLOW")
}

func TestTheDialerRefusesWhatIsNotAllowed(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t), newReceiver(t)
	literal, named := r.channel("webhook", hook.URL), r.channel("webhook", strings.Replace(hook.URL, "127.0.0.1", "localhost", 1))
	r.API.Config.WebhookAllow = nil
	r.API.Restart(t)
	for _, channel := range []*apitest.Response{literal, named} {
		assert.Contains(t, r.test(channel).Has(`{"delivered": false}`).Text("error"), "HEADGATE_WEBHOOK_ALLOW")
	}
	assert.Empty(t, hook.got())
}

func TestRedirectsAndEndlessRepliesAreCutOff(t *testing.T) {
	t.Parallel()
	r, elsewhere := newRig(t), newReceiver(t)
	endless := func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadGateway)
		for err := error(nil); err == nil; {
			_, err = w.Write([]byte(strings.Repeat("é", 1000)))
		}
	}
	channel := r.channel("webhook", newReceiver(t, answer(307, "", "Location", elsewhere.URL), endless).URL)
	r.test(channel).Has(`{"error": "the receiver answered 307 Temporary Redirect; redirects are not followed"}`)
	assert.Empty(t, elsewhere.got())
	r.test(channel).Has(`{"error": "the receiver answered 502 Bad Gateway: ` + strings.Repeat("é", 100) + `…"}`)
}

func TestSlackGetsPlainText(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t), newReceiver(t, answer(404, "no_service"))
	r.channel("slack", hook.URL)
	const link = "https://headgate.example.com/alerts"
	r.enqueue(delivery.Notice{Title: "A & B", Lines: []string{"user <!channel>\nforged"}, URL: link})
	r.enqueue(delivery.Notice{Title: "Long", Lines: []string{strings.Repeat("é", 9000)}, URL: link})
	r.awaitWhileTimePasses(time.Second, 1, "status=delivered")
	r.await(1, "status=failed").Has(`{"items.0.attempts": 1, "items.0.last_error": "the receiver answered 404 Not Found: no_service"}`)

	assert.JSONEq(t, `{"text": "A &amp; B\nuser &lt;!channel&gt; forged\n`+link+`", "mrkdwn": false, "unfurl_links": false, "unfurl_media": false}`, hook.got()[0].body)
	long := gjson.Get(hook.got()[1].body, "text").String()
	assert.Less(t, len(long), 4000)
	assert.True(t, strings.HasSuffix(long, "é…\n"+link))
}

func withMail(r *rig) *mailtest.Server {
	server := mailtest.Start(r.T)
	r.API.Config.SMTPURL, r.API.Config.SMTPFrom = server.URL, "Headgate <alerts@example.com>"
	r.API.Restart(r.T)
	return server
}

func TestMailArrives(t *testing.T) {
	onBoth(t, func(t *testing.T, r *rig) {
		server := withMail(r)
		channel := r.Post("/v1/channels", `{"name": "c", "type": "email", "to": [" Ops <ops@example.com> ", "OPS@example.com"]}`).
			Is(201).Has(`{"to": ["ops@example.com"], "secret": null}`)
		r.confirmAll(server)
		server.Refuse("ops@example.com", 451)
		r.enqueue(delivery.Notice{Title: "Größe\r\nBcc: x@example.com", Lines: []string{"user <b>\n42"}, URL: "https://example.com/?a=1"})
		wait := r.awaitRetry()
		assert.Contains(t, r.test(channel).Text("error"), "mailbox unavailable")
		server.Refuse("ops@example.com", 0)
		r.clock.Advance(wait)
		id := r.await(1, "status=delivered").Text("items.0.id")

		require.Len(t, server.Messages(), 2)
		got := server.Messages()[1]
		assert.Equal(t, []string{"ops@example.com"}, got.To)
		assert.Equal(t, "[Headgate] Größe Bcc: x@example.com", got.Subject)
		assert.Equal(t, "Größe  Bcc: x@example.com\n\nuser <b> 42\n\nhttps://example.com/?a=1\n", got.Text)
		assert.Equal(t, "<"+id+"@example.com>", got.Header.Get("Message-Id"))
		assert.Contains(t, got.Header.Get("Content-Type"), "text/plain")
	})
}

func TestOneBadRecipientStopsNoOther(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	server := withMail(r)
	create := func(to string) *apitest.Response {
		return r.Post("/v1/channels", `{"name": "c", "type": "email", "to": [`+to+`]}`)
	}
	create(``).Fails(400, "1 to 10 addresses")
	create(strings.Repeat(`"a@example.com", `, 10)+`"b@example.com"`).Fails(400, "1 to 10 addresses")
	create(`"a@example.com, b@example.com"`).Fails(400, "to[0] must be one e-mail address")
	create(`"left@example.com", "ops@example.com"`).Is(201)
	r.confirmAll(server)
	server.Refuse("left@example.com", 550)
	r.enqueue(delivery.Notice{Title: "Firing"})
	assert.Contains(t, r.await(1, "status=failed").Text("items.0.last_error"), "left@example.com")
	require.Len(t, server.Messages(), 3)
	assert.Equal(t, []string{"ops@example.com"}, server.Messages()[2].To)
}

func TestWrongSettingsStopTheNode(t *testing.T) {
	t.Parallel()
	for name, settings := range map[string]node.DeliverySettings{
		"HEADGATE_WEBHOOK_ALLOW": {WebhookAllow: []string{"everything"}},
		"HEADGATE_SMTP_URL":      {SMTPURL: "smtp://me:hunter2@local host", SMTPFrom: "a@example.com"},
		"HEADGATE_SMTP_FROM":     {SMTPURL: "smtp://me:hunter2@localhost"},
	} {
		config := apitest.Configure(t)
		config.DeliverySettings, config.Logger = settings, quiet
		_, err := node.Start(t.Context(), config)
		require.ErrorContains(t, err, name)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAChannelHasOneTestAtATime(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	slow, release := hang(t)
	hook := newReceiver(t, slow)
	channel := r.channel("webhook", hook.URL)
	var first sync.WaitGroup
	first.Go(func() { r.test(channel) })
	hook.awaitFirst(t)
	r.Post("/v1/channels/"+channel.Text("id")+"/test", "").Fails(503, "one test of a channel at a time")
	release()
	first.Wait()
	r.test(channel).Has(`{"delivered": true}`)
}
