package delivery

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"time"
	"unicode/utf16"

	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	longestDiscordText = 2000
	// suppressEmbeds is the flag that turns link previews off.
	suppressEmbeds = 1 << 2
)

var (
	// markdownSigns are those that count anywhere in a line. The slash keeps a URL from becoming a link.
	markdownSigns = regexp.MustCompile("[\\\\*_~`|<>#@\\[\\]/]")
	listMarker    = regexp.MustCompile(`(?m)^( *\d*)([-.] )`)
)

var discordFormat = chatFormat{
	escape: func(text string) string {
		return listMarker.ReplaceAllString(markdownSigns.ReplaceAllString(text, `\$0`), `$1\$2`)
	},
	// An emoji counts as two, which is the stricter way to count characters.
	fits: func(text string, _ []byte) bool { return len(utf16.Encode([]rune(text))) <= longestDiscordText },
}

// discord posts to a channel's webhook.
type discord struct{ web *poster }

type discordBody struct {
	Content string `json:"content"`
	Flags   int    `json:"flags"`
	// An empty list turns every mention off.
	AllowedMentions struct {
		Parse []string `json:"parse"`
	} `json:"allowed_mentions"`
}

func (d discord) configure(to *target, fields ChannelFields) error {
	return d.web.configureUnsigned(to, fields)
}

func (discord) show(to target) Destination { return showBot(to) }

// Discord names no fixed rate, so the first is our own. The others count only refusals: 10,000 of those in ten minutes
// would get this server's address blocked, for every tenant. The shared one is by host, or a tenant could use it up with a
// server of their own.
func (discord) allowances(c *channelRow) []allowance {
	return []allowance{
		botAllowance(c.Target, "", rate{5, 2 * secondWithMargin}, rate{30, minuteWithMargin}),
		{id: allowanceID("discord's refusals", c.TenantID), rates: []rate{{50, time.Minute}}, isSpared: discordAccepted},
		{id: allowanceID("discord's refusals from", hostOf(c.Target)), rates: []rate{{800, time.Minute}}, isSpared: discordAccepted},
	}
}

func (d discord) send(ctx context.Context, to target, _ string, notice *Notice) error {
	body := discordFormat.encode(notice, func(text string) any { return discordBody{Content: text, Flags: suppressEmbeds} })
	// Without wait, Discord answers 204 even for a message that it did not save.
	return d.web.post(ctx, call{to: to, query: url.Values{"wait": {"true"}}, body: body}, judgeDiscord)
}

func discordAccepted(failure *refusal) bool {
	return failure == nil || !slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusTooManyRequests}, failure.status)
}

func judgeDiscord(r *reply) error {
	switch r.status {
	case http.StatusNotFound:
		failure := r.refusal(true)
		failure.reason = gone + failure.reason
		return failure
	case http.StatusTooManyRequests:
		var advice struct {
			Seconds float64 `json:"retry_after"`
		}
		wire.Skim(r.body(), &advice)
		r.retryAfter = max(r.retryAfter, time.Duration(min(advice.Seconds, giveUpAfter.Seconds())*float64(time.Second)))
	}
	return byStatus(r)
}
