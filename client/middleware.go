package client

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/netip"
)

// Options adapt [Middleware]. With none, a check has the request's method, path and peer address.
type Options struct {
	// Key gives the API key, in place of the client's own. An empty or wrong one is a 401.
	// The client must be made with [WithTenant], or the key of any tenant of the server passes.
	Key func(*http.Request) string
	// User gives the user, or "" for none. Return only what you have authenticated.
	User func(*http.Request) string
	// IP gives the end user's address. If it is nil or returns "", the peer and TrustedProxies do.
	IP func(*http.Request) string
	// Route gives the route's pattern, which is sent as the endpoint; see [RoutesOf]. If it is nil or returns "", the path is.
	Route func(*http.Request) string
	// SkipPreflights lets CORS preflights by, unchecked and without a key. The handler must do no work for OPTIONS.
	SkipPreflights bool
	// Amend has the last word on the check, to set its cost, attrs or endpoint.
	Amend func(*http.Request, *Check)
	// TrustedProxies are the peers whose X-Forwarded-For is believed. A Unix socket's peer is 127.0.0.1.
	TrustedProxies []netip.Prefix
	// Fallback answers a refused request, in place of [Outcome.Refuse].
	Fallback func(http.ResponseWriter, *http.Request, Outcome)
}

// Middleware limits a handler. It relays the rate-limit headers, sits out any wait, and holds the
// request's concurrency slots for as long as the handler runs. It tells breakers of a 5xx answer or
// a panic, and how long the response took to begin.
func Middleware(c *Client, o Options) func(http.Handler) http.Handler {
	gate := Gate[*http.Request]{Client: c, Key: o.Key, User: o.User, IP: o.IP, Amend: o.Amend, TrustedProxies: o.TrustedProxies}
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if o.SkipPreflights && IsPreflight(r) {
				next.ServeHTTP(w, r)
				return
			}
			arrival := Arrival{Method: r.Method, Path: r.URL.EscapedPath(), Peer: r.RemoteAddr, ForwardedFor: r.Header.Values("X-Forwarded-For")}
			if o.Route != nil {
				arrival.Path = cmp.Or(o.Route(r), arrival.Path)
			}
			gate.Serve(r.Context(), r, arrival, func(ctx context.Context, outcome Outcome, call *Call) {
				maps.Copy(w.Header(), outcome.Decision.Header)
				switch {
				case outcome.Status == http.StatusOK:
					next.ServeHTTP(watch(w, call), r.WithContext(ctx))
				case o.Fallback != nil:
					o.Fallback(w, r.WithContext(ctx), outcome)
				default:
					outcome.Refuse(w)
				}
			})
		})
	}
}
