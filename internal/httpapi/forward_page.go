package httpapi

import (
	"bytes"
	_ "embed"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/internal/quota"
)

// pageHeader carries the page to nginx, whose auth_request passes on no body. To fetch it with a second call would be
// to check twice.
const pageHeader = ownPrefix + "Page"

// maxTargetSize keeps the page within the room that the nginx files have for it.
const maxTargetSize = 4 << 10

//go:embed forward_page.html
var waitingPageSource string

var (
	// The page is one line, so that it fits in a header.
	waitingPageLine = strings.Join(strings.Fields(waitingPageSource), " ")
	htmlType        = []string{"text/html; charset=utf-8"}
)

func getsWaitingPage(request http.Header, decision *quota.Decision) bool {
	return (decision.Reason == quota.Queued || decision.Reason == quota.QueueFull) &&
		slices.ContainsFunc(request["Accept"], func(types string) bool { return strings.Contains(strings.ToLower(types), "text/html") })
}

func (a *api) writeWaitingPage(c *gin.Context, status int, decision *quota.Decision) error {
	page := waitingPage(decision, c.GetHeader(uriHeader))
	if status != http.StatusTooManyRequests {
		c.Header(pageHeader, page)
		return a.writeDecision(c, status, decision)
	}
	decision.AddHeaders(c.Writer.Header(), a.Now())
	return writeWith(c, status, htmlType, func(to *bytes.Buffer) error {
		to.WriteString(page)
		return nil
	})
}

// waitingPage replaces in one pass, so a placeholder in the message stays text.
func waitingPage(decision *quota.Decision, uri string) string {
	title, standing := "You are in line", `<p>Your place in line<b id="position">`+withCommas(decision.Position)+"</b></p>"
	advice := "Keep this page open, or you will lose your place."
	switch {
	case decision.Reason == quota.QueueFull:
		title, standing, advice = "The line is full", "", "Keep this page open to join when there is room."
	case decision.Position == 0:
		title, standing = "We have not opened yet", "<p>When we open, everyone who is waiting gets a place in line at random.</p>"
	}
	if decision.EstimatedWaitMs > 0 {
		standing += "<p>Estimated wait: <strong>" + roughly(decision.EstimatedWaitMs) + "</strong></p>"
	}
	return strings.NewReplacer(
		"{title}", title, "{message}", asPageText(decision.Message), "{standing}", standing, "{advice}", advice,
		"{target}", refreshTarget(uri), "{seconds}", strconv.FormatInt(max((decision.RetryAfterMs+999)/1000, 1), 10),
	).Replace(waitingPageLine)
}

// refreshTarget is for a browser without scripts. If its address has a fragment, a plain refresh only scrolls there, and
// the visitor loses their place. The query alone names the same page without the fragment, and can name no other site.
func refreshTarget(uri string) string {
	_, query, _ := strings.Cut(uri, "?")
	if target := "; url=?" + asPageText(query); len(target) <= maxTargetSize {
		return target
	}
	return ""
}

// asPageText also takes out what a header cannot hold.
func asPageText(text string) string {
	return html.EscapeString(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text))
}

func withCommas(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

func roughly(milliseconds int64) string {
	switch minutes := (milliseconds + 30_000) / 60_000; {
	case milliseconds < 60_000:
		return "less than a minute"
	case minutes == 1:
		return "about a minute"
	case minutes < 120:
		return fmt.Sprintf("about %d minutes", minutes)
	case minutes < 48*60:
		return fmt.Sprintf("about %d hours", (minutes+30)/60)
	default:
		return fmt.Sprintf("about %s days", withCommas((minutes+12*60)/(24*60)))
	}
}
