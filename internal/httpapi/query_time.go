package httpapi

import (
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/usage"
)

const defaultSpan = time.Hour

// span reads from and to. Without to it ends now, and without from it starts an hour before its end.
func (q *query) span(now time.Time) (from, to time.Time) {
	to = q.instant("to", now)
	from = q.instant("from", to.Add(-defaultSpan))
	if from.After(to) {
		q.fail("from (%s) is after to (%s)", from.Format(time.RFC3339), to.Format(time.RFC3339))
	}
	return from, to
}

// instant reads an RFC 3339 time, or a date, which stands for its first moment in UTC.
func (q *query) instant(name string, fallback time.Time) time.Time {
	text := strings.ToUpper(strings.TrimSpace(q.text(name)))
	if text == "" {
		return fallback.UTC()
	}
	layout := time.RFC3339
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	// The + of an offset arrives as a space unless the caller escaped it.
	at, err := time.Parse(layout, strings.ReplaceAll(text, " ", "+"))
	if err != nil {
		q.fail("%s must be a time such as 2026-03-01T09:30:00Z, or a date such as 2026-03-01", name)
	}
	return at.UTC()
}

func (q *query) usageFilter() usage.Filter {
	return usage.Filter{Key: q.text("key"), Owner: q.text("owner"), Plan: q.text("plan"), Rule: q.text("rule")}
}
