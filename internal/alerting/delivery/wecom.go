package delivery

import "context"

const longestWeComText = 2048

var weComFormat = chatFormat{prefix: botKeyword, escape: withoutTags, fits: func(text string, _ []byte) bool { return len(text) <= longestWeComText }}

var weComCodes = resultCodes{
	service:   "WeCom",
	final:     map[int64]string{93000: "the URL is not a bot's", 40058: "the message is malformed or too long"},
	throttled: []int64{45009},
}

// weCom posts to a group's bot.
type weCom struct{ web *poster }

func (w weCom) configure(to *target, fields ChannelFields) error {
	return w.web.configureUnsigned(to, fields)
}

func (weCom) show(to target) Destination { return showBot(to) }

func (weCom) allowances(c *channelRow) []allowance {
	return []allowance{botAllowance(c.Target, "key", rate{20, paddedMinute})}
}

func (w weCom) send(ctx context.Context, to target, _ string, notice *Notice) error {
	return w.web.post(ctx, call{to: to, body: weComFormat.encode(notice, asTextMessage)}, weComCodes.byErrcode)
}
