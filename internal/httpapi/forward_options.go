package httpapi

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

// With these headers a proxy describes itself. They are no part of the check.
const (
	maxWaitHeader     = ownPrefix + "Max-Wait"
	allowOriginHeader = ownPrefix + "Allow-Origin"
	onlyHeader        = ownPrefix + "Only"
)

const (
	// defaultWait is for a proxy that does not say how long it can wait. Many give up after 15 s.
	defaultWait = 10 * time.Second
	// longestWait leaves time to answer within the server's write timeout of a minute.
	longestWait = 55 * time.Second
)

const exposedHeaders = "Retry-After, RateLimit, RateLimit-Policy, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset"

// proxyMaxWait is how long the proxy will wait for an answer.
func proxyMaxWait(header http.Header) (time.Duration, error) {
	text, err := soleValue(header, maxWaitHeader)
	if err != nil || text == "" {
		return defaultWait, err
	}
	wait, err := wire.ParseDuration(text)
	if err != nil || wait < 0 || time.Duration(wait) > longestWait {
		return 0, fault.New(fault.Invalid, "%s must be from 0s to %s, not %q", maxWaitHeader, longestWait, wire.Excerpt(text))
	}
	return time.Duration(wait), nil
}

// refuseClientsHeaders serves nginx, which cannot remove headers by prefix. It passes on all of its client's, and lists
// the X-Headgate- headers that it has set itself. Any other is the client's, and must not reach the app.
func refuseClientsHeaders(header http.Header) error {
	list, err := soleValue(header, onlyHeader)
	if err != nil || list == "" {
		return err
	}
	listed := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
	for name := range header {
		if suffix, own := strings.CutPrefix(name, ownPrefix); own && name != onlyHeader && !slices.Contains(listed, strings.ToLower(suffix)) {
			return fault.New(fault.Invalid, "%s is not listed in %s, so it is taken to be the end client's", wire.Excerpt(name), onlyHeader)
		}
	}
	return nil
}

// letPageRead adds CORS headers to a refusal. The app, which would have set them, never sees that request.
func letPageRead(response http.Header, origin string) {
	if origin == "" {
		return
	}
	response.Set("Access-Control-Allow-Origin", origin)
	response.Set("Access-Control-Expose-Headers", exposedHeaders)
	if origin != "*" {
		response.Set("Access-Control-Allow-Credentials", "true")
	}
}

// prefersNoBody is for Caddy. It does not read the body of an allowed answer, and closes a connection that has one unread.
func prefersNoBody(header http.Header) bool { return header.Get("Prefer") == "return=minimal" }
