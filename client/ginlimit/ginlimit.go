// Package ginlimit limits a Gin server with Headgate:
//
//	router.Use(ginlimit.Middleware(headgate, ginlimit.Options{}))
package ginlimit

import (
	"context"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/headgate-quota/headgate/client"
)

// Options are [client.Options] for Gin.
type Options struct {
	Key, User, IP func(*gin.Context) string
	Amend         func(*gin.Context, *client.Check)
	// ByRoute sends the route's pattern as the endpoint, with :id and *rest written as {id} and {rest}.
	ByRoute        bool
	SkipPreflights bool
	// TrustedProxies alone decide whose X-Forwarded-For is believed. Gin's own setting is not used,
	// because by default it trusts everybody.
	TrustedProxies []netip.Prefix
	// Fallback answers a refused request. Later handlers do not run.
	Fallback func(*gin.Context, client.Outcome)
}

// Middleware is [client.Middleware] for Gin. [client.FromContext] takes c.Request.Context().
func Middleware(headgate *client.Client, o Options) gin.HandlerFunc {
	gate := client.Gate[*gin.Context]{Client: headgate, Key: o.Key, User: o.User, IP: o.IP, Amend: o.Amend, TrustedProxies: o.TrustedProxies}
	return func(c *gin.Context) {
		r := c.Request
		if o.SkipPreflights && client.IsPreflight(r) {
			return
		}
		arrival := client.Arrival{Method: r.Method, Path: routedPath(c), Peer: r.RemoteAddr, ForwardedFor: r.Header.Values("X-Forwarded-For")}
		if o.ByRoute && c.FullPath() != "" {
			arrival.Path = parameter.ReplaceAllString(c.FullPath(), "${1}{${2}}")
		}
		gate.Serve(r.Context(), c, arrival, func(ctx context.Context, outcome client.Outcome, call *client.Call) {
			maps.Copy(c.Writer.Header(), outcome.Decision.Header)
			c.Request = c.Request.WithContext(ctx)
			if outcome.Status == http.StatusOK {
				serve(c, call)
				return
			}
			c.Abort()
			if o.Fallback != nil {
				o.Fallback(c, outcome)
			} else {
				outcome.Refuse(c.Writer)
			}
		})
	}
}

var parameter = regexp.MustCompile(`([^\\])[:*]([^/]+)`)

// routedPath splits the path where the router did. By default Gin serves /orders%2F1 from
// /orders/:id, so a rule on that route must see two segments. An engine that routes on the raw path
// does not split there, and gives itself away by a route with fewer segments than the decoded path.
func routedPath(c *gin.Context) string {
	route, decoded := c.FullPath(), c.Request.URL.Path
	if route != "" && !strings.Contains(route, "*") && strings.Count(route, "/") < strings.Count(decoded, "/") {
		return c.Request.URL.EscapedPath()
	}
	return (&url.URL{Path: decoded}).EscapedPath()
}
