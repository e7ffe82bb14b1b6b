package delivery

import (
	"context"
	"net/url"
	"strconv"
	"time"
)

const longestDingTalkBody = 20_000

// DingTalk's plain text has no markup, and mentions only those whom the body lists apart from the text.
var dingTalkFormat = chatFormat{prefix: botKeyword, fits: func(_ string, body []byte) bool { return len(body) <= longestDingTalkBody }}

var dingTalkCodes = resultCodes{
	service: "DingTalk",
	final: map[int64]string{
		310000: "the bot's check of keyword, signature, time or address failed",
		300005: "the token is unknown", 400101: "the token is unknown",
		400102: "the bot is switched off", 400106: "the bot is gone", 400013: "the group is gone",
		460101: "the message is too long",
	},
	throttled: []int64{410100, 130101},
}

// dingTalk posts to a group's custom robot.
type dingTalk struct{ web *poster }

func (d dingTalk) configure(to *target, fields ChannelFields) error {
	return d.web.configureSigned(to, fields)
}

func (dingTalk) show(to target) Destination { return showBot(to) }

// A 21st message in a minute would get the bot blocked for ten.
func (dingTalk) allowances(c *channelRow) []allowance {
	return []allowance{botAllowance(c.Target, "access_token", rate{20, paddedMinute})}
}

func (d dingTalk) send(ctx context.Context, to target, _ string, notice *Notice) error {
	request := call{to: to, body: dingTalkFormat.encode(notice, asTextMessage)}
	if to.Secret != "" {
		request.query = signForDingTalk(to.Secret, time.Now())
	}
	return d.web.post(ctx, request, dingTalkCodes.byErrcode)
}

func signForDingTalk(secret string, now time.Time) url.Values {
	timestamp := strconv.FormatInt(now.UnixMilli(), 10)
	return url.Values{"timestamp": {timestamp}, "sign": {hmacInBase64(secret, timestamp+"\n"+secret)}}
}
