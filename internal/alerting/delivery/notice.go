package delivery

import (
	"strings"
	"time"
	"unicode"
)

// The types of notice that change how one is sent.
const (
	firingType    = "alert.firing"
	resolvedType  = "alert.resolved"
	quotaType     = "quota.reached"
	statementType = "statement.final"
	testType      = "channel.test"
)

// Notice is one thing to tell a tenant, in the forms that the channels need.
type Notice struct {
	TenantID string
	// Notices of one thread reach each channel in the order in which they were enqueued.
	Thread string
	// Type and At are a webhook's type and timestamp, and Data is its data.
	Type string
	At   time.Time
	Data any
	// Title, Lines and URL are for people, as plain text that a channel must escape. Data and Lines may
	// name end users.
	Title string
	Lines []string
	URL   string
}

// details joins the lines, so that no end user's name can add one of its own.
func (n *Notice) details() string {
	var text strings.Builder
	for _, line := range n.Lines {
		text.WriteString(oneLine(line) + "\n")
	}
	return text.String()
}

// oneLine also leaves text valid UTF-8 without NUL, which a database can store.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, text)
}
