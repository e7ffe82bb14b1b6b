package delivery_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/headgate-quota/headgate/internal/alerting/delivery"
)

const incidentLink = "https://headgate.example.com/alerts/incidents/inc_1"

func signed(key, message string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(message))
	return base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

func TestChatMessagesAreInertAndFit(t *testing.T) {
	t.Parallel()
	const hostile = "- @everyone <@7> <at user_id=\"all\"> [a](http://b) **c**"
	const untagged = "[Headgate] Firing\n- @everyone ‹@7› ‹at user_id=\"all\"› [a](http://b) **c**"
	for kind, c := range map[string]struct {
		path, text, rest string
		size             func(text, body string) int
		limit            int
	}{
		"dingtalk": {"text.content", "[Headgate] Firing\n" + hostile, `"msgtype":"text"`, func(_, body string) int { return len(body) }, 20_000},
		"feishu":   {"content.text", untagged, `"msg_type":"text"`, func(_, body string) int { return len(body) }, 20_000},
		"wecom":    {"text.content", untagged, `"msgtype":"text"`, func(text, _ string) int { return len(text) }, 2048},
		"discord": {
			"content", "Firing\n" + `\- \@everyone \<\@7\> \<at user\_id="all"\> \[a\](http:\/\/b) \*\*c\*\*`, `"allowed_mentions":{"parse":[]}`,
			func(text, _ string) int { return len(utf16.Encode([]rune(text))) }, 2000,
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			r, hook := newRig(t), newReceiver(t)
			r.channel(kind, hook.URL).Has(`{"url": null, "secret": null, "hidden": ["url"]}`)
			r.enqueue(delivery.Notice{Title: "Firing", Lines: []string{hostile}, URL: incidentLink})
			r.enqueue(delivery.Notice{Title: "Long", Lines: []string{strings.Repeat(`界"<😀*`, 9000)}, URL: incidentLink})
			r.await(2, "status=delivered")

			texts := hook.values(c.path)
			assert.Equal(t, c.text+"\n"+incidentLink, texts[0])
			assert.Contains(t, hook.got()[0].body, c.rest)
			assert.InDelta(t, c.limit-4, c.size(texts[1], hook.got()[1].body), 4)
			assert.True(t, strings.HasSuffix(texts[1], "…\n"+incidentLink))
			assert.NotContains(t, texts[1], string(utf8.RuneError))
		})
	}
}

func TestBotsSignWithTheirSecret(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t), newReceiver(t)
	for _, kind := range []string{"dingtalk", "feishu"} {
		path := r.create(`"type": %q, "url": %q, "secret": " SECret\n"`, kind, hook.URL+"/"+kind+"?access_token=a%2Bb")
		r.Post(path+"/test", "").Has(`{"delivered": true}`)
	}
	query, body := hook.got()[0].query, gjson.Parse(hook.got()[1].body)
	assert.Equal(t, "a+b", query.Get("access_token"))
	assert.Equal(t, signed("SECret", query.Get("timestamp")+"\nSECret"), query.Get("sign"))
	assert.Equal(t, signed(body.Get("timestamp").Str+"\nSECret", ""), body.Get("sign").Str)
	assert.InDelta(t, time.Now().Unix(), body.Get("timestamp").Int(), 60, "real time, not the node's clock")
}

func TestFailureInsideA200(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	cases := []struct {
		kind           string
		status         int
		reply, outcome string
	}{
		{"dingtalk", 200, `{"errcode": 310000, "errmsg": "sign not match"}`, "failed"},
		{"dingtalk", 200, `{"errcode": 130101}`, "delivered"},
		{"dingtalk", 200, `{"errcode": -1}`, "delivered"},
		{"dingtalk", 200, `{}`, "delivered"},
		{"dingtalk", 200, `{"errcode": "0"}`, "delivered"},
		{"dingtalk", 502, `{"errcode": 0}`, "delivered"},
		{"wecom", 200, `{"errcode": 93000}`, "failed"},
		{"wecom", 200, `{"errcode": 45009}`, "delivered"},
		{"wecom", 200, `<html>`, "delivered"},
		{"wecom", 404, `<html>`, "failed"},
		{"feishu", 200, `{"code": 19021, "StatusCode": 0}`, "failed"},
		{"feishu", 200, `{"StatusCode": 0}`, "delivered"},
		{"feishu", 400, `{"code": 11232}`, "delivered"},
		{"discord", 400, `{}`, "failed"},
	}
	for _, c := range cases {
		r.channel(c.kind, newReceiver(t, answer(c.status, c.reply)).URL)
	}
	r.enqueue(delivery.Notice{Title: "Firing"})
	r.awaitWhileTimePasses(time.Second, 0, "status=pending")
	for i, channel := range r.Get("/v1/channels").At("items|@reverse|#.id").Array() {
		got, c := r.Get("/v1/deliveries?channel="+channel.Str).At("items.0"), cases[i]
		assert.Equal(t, c.outcome, got.Get("status").Str, c)
		assert.Equal(t, map[string]int64{"failed": 1, "delivered": 2}[c.outcome], got.Get("attempts").Int(), c)
		assert.NotEmpty(t, got.Get("last_error").Str, c)
	}
}

func TestAReplyThatRepeatsSecretsShowsNone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	repeat := func(w http.ResponseWriter, request *http.Request) {
		fmt.Fprintf(w, `{"errcode": 300005, "code": 19021, "errmsg": "%[1]s", "msg": "%[1]s"}`, request.URL.Query().Get("access_token")+" SECret at "+request.Host)
	}
	for _, kind := range []string{"dingtalk", "feishu"} {
		r.create(`"type": %q, "url": %q, "secret": "SECret"`, kind, newReceiver(t, repeat).URL+"/send?access_token=hunter2")
	}
	r.create(`"type": "pagerduty", "url": %q, "routing_key": %q`, newReceiver(t, answer(400, "bad key "+routingKey)).URL, routingKey)
	r.enqueue(delivery.Notice{Title: "Firing"})
	log := r.await(3, "status=failed")
	assert.Contains(t, log.Body, "DingTalk answered with code 300005: the token is unknown: xxxxx xxxxx at xxxxx")
	everything := fmt.Sprint(log.Body, r.Get("/v1/channels").Body, r.owner.Get("/v1/audit").Is(200).Body, r.API.Log)
	for _, secret := range []string{"hunter2", "SECret", routingKey, "127.0.0.1"} {
		assert.NotContains(t, everything, secret)
	}
}

func TestDiscordIsLeftAloneAfterA404(t *testing.T) {
	t.Parallel()
	r, hook := newRig(t), newReceiver(t, answer(404, `{"message": "Unknown Webhook"}`))
	path := r.create(`"type": "discord", "url": %q`, hook.URL+"?thread_id=7")
	r.enqueueMany(3, "alert.firing", path)
	r.await(3, "status=failed")
	assert.Len(t, hook.got(), 1)
	assert.Equal(t, "thread_id=7&wait=true", hook.got()[0].query.Encode())
	assert.Contains(t, r.Get(path).Text("failing"), "Unknown Webhook")

	r.Post(path+"/test", "").Has(`{"delivered": true}`)
	r.enqueue(delivery.Notice{Title: "Firing"})
	r.await(1, "status=delivered")
}
