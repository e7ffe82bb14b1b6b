package delivery

import (
	"context"
	"net/http"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// longestSlackText leaves room for the link within the 4,000 characters that Slack advises.
const longestSlackText = 3500

// slackEscaper defuses mentions such as <!channel>, and links that hide their target.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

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
	return s.web.configure(to, fields)
}

func (slack) show(target) Destination { return Destination{} }

func (s slack) send(ctx context.Context, to target, _ string, notice *Notice) error {
	text := wire.Shorten(oneLine(notice.Title)+"\n"+notice.details(), longestSlackText)
	body, err := wire.Encode(slackBody{Text: slackEscaper.Replace(strings.TrimSpace(strings.TrimSpace(text) + "\n" + notice.URL))})
	if err != nil {
		return err
	}
	return s.web.post(ctx, to.URL, http.Header{}, body, func(status int) bool {
		return status != http.StatusTooManyRequests && status < http.StatusInternalServerError
	})
}
