package delivery

import (
	"context"
	"encoding/json"
	"strconv"
	"time"
)

const longestFeishuBody = 20_000

var feishuFormat = chatFormat{prefix: botKeyword, escape: withoutTags, fits: func(_ string, body []byte) bool { return len(body) <= longestFeishuBody }}

var feishuCodes = resultCodes{
	service: "Feishu",
	final: map[int64]string{
		9499:  "the message is malformed or too long",
		19021: "the secret is wrong, or this server's clock is",
		19022: "the bot does not allow this server's address",
		19024: "the message lacks the bot's keyword",
	},
	throttled: []int64{11232},
}

// feishu posts to a group's custom bot in Feishu or Lark.
type feishu struct{ web *poster }

type feishuBody struct {
	Timestamp string `json:"timestamp,omitzero"`
	Sign      string `json:"sign,omitzero"`
	Type      string `json:"msg_type"`
	Content   struct {
		Text string `json:"text"`
	} `json:"content"`
}

func (f feishu) configure(to *target, fields ChannelFields) error {
	return f.web.configureSigned(to, fields)
}

func (feishu) show(to target) Destination { return showBot(to) }

func (feishu) allowances(c *channelRow) []allowance {
	return []allowance{botAllowance(c.Target, "", rate{5, paddedSecond}, rate{100, paddedMinute})}
}

func (f feishu) send(ctx context.Context, to target, _ string, notice *Notice) error {
	message := feishuBody{Type: "text"}
	if to.Secret != "" {
		message.Timestamp, message.Sign = signForFeishu(to.Secret, time.Now())
	}
	body := feishuFormat.encode(notice, func(text string) any {
		message.Content.Text = text
		return message
	})
	return f.web.post(ctx, call{to: to, body: body}, judgeFeishu)
}

// signForFeishu signs nothing, with a key that has both the time and the secret. That is Feishu's rule.
func signForFeishu(secret string, now time.Time) (timestamp, signature string) {
	timestamp = strconv.FormatInt(now.Unix(), 10)
	return timestamp, hmacInBase64(timestamp+"\n"+secret, "")
}

func judgeFeishu(r *reply) error {
	var result struct {
		Code    *int64 `json:"code"`
		Message string `json:"msg"`
	}
	if json.Unmarshal(r.body(), &result) != nil {
		result.Code = nil
	}
	return feishuCodes.judge(r, result.Code, result.Message)
}
