package delivery

import (
	"context"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
)

// longestSlackText is in bytes, and so within the 4,000 characters that Slack advises.
const longestSlackText = 3900

var slackFormat = chatFormat{
	// This defuses mentions such as <!channel>, and links that hide their target.
	escape: strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace,
	fits:   func(text string, _ []byte) bool { return len(text) <= longestSlackText },
}

// slack posts to an incoming webhook, whose URL is its secret.
type slack struct{ web *poster }

type slackBody struct {
	Text        string `json:"text"`
	Markdown    bool   `json:"mrkdwn"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

func (s slack) configure(to *target, fields ChannelFields) error {
	if strings.Contains(fields.URL.To.Value, "//hooks.slack.com/triggers/") {
		return fault.At("/url", "url is a workflow trigger; use an incoming webhook, whose path starts with /services/")
	}
	return s.web.configureUnsigned(to, fields)
}

func (slack) show(to target) Destination { return showBot(to) }

func (slack) allowances(c *channelRow) []allowance {
	return []allowance{botAllowance(c.Target, "", rate{1, paddedSecond})}
}

func (s slack) send(ctx context.Context, to target, _ string, notice *Notice) error {
	body := slackFormat.encode(notice, func(text string) any { return slackBody{Text: text} })
	return s.web.post(ctx, call{to: to, body: body}, byStatus)
}
