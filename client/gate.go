package client

import (
	"context"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

// Gate is the core of each middleware, exported for those of other frameworks. R is the
// framework's request. The fields are as in [Options], and all but Client are optional.
type Gate[R any] struct {
	Client         *Client
	Key, User, IP  func(R) string
	Amend          func(R, *Check)
	TrustedProxies []netip.Prefix
}

// Arrival is what a framework knows of any request.
type Arrival struct {
	Method string
	// Path is escaped, and split at the slashes where the router splits it.
	Path string
	// Peer is the connection's remote address.
	Peer string
	// ForwardedFor has the lines of X-Forwarded-For.
	ForwardedFor []string
}

type decisionKey struct{}

// FromContext returns the decision on the request that a middleware is serving.
func FromContext(ctx context.Context) (Decision, bool) {
	decision, ok := ctx.Value(decisionKey{}).(Decision)
	return decision, ok
}

// Run is [Gate.Serve] for a framework that cannot tell how a request went. Breakers still hear of panics and latency.
func (g *Gate[R]) Run(ctx context.Context, request R, arrival Arrival, respond func(context.Context, Outcome)) {
	g.Serve(ctx, request, arrival, func(ctx context.Context, outcome Outcome, _ *Call) { respond(ctx, outcome) })
}

// Serve checks a request, sits out its wait and calls respond once, with a context for [FromContext].
// The request's slots are renewed until respond returns or panics, and then freed. Its breakers hear
// what respond has told the Call, and take a panic for a failure.
func (g *Gate[R]) Serve(ctx context.Context, request R, arrival Arrival, respond func(context.Context, Outcome, *Call)) {
	client := g.Client
	if g.Key != nil {
		client = client.WithKey(g.Key(request))
	}
	var decision Decision
	check, err := g.describe(request, arrival)
	if err == nil {
		// Hanging up on the check would lose the ticket of a slot that it had taken already.
		decision, err = client.Check(context.WithoutCancel(ctx), check.within(ctx))
	}
	stopRenewing := client.keepSlots(ctx, decision)
	if decision.Allowed {
		err = sleep(ctx, decision.Wait)
	}
	call, panicked := &Call{ctx: ctx, began: time.Now(), watched: decision.Ticket != "" && decision.hasBreaker()}, true
	defer func() {
		stopRenewing()
		if call.Answer(panicked); err != nil {
			client.giveUp(ctx, decision, &check)
		} else {
			client.finish(ctx, decision, call, Amounts{})
		}
	}()
	respond(context.WithValue(ctx, decisionKey{}, decision), client.conclude(decision, err, g.Key != nil), call)
	panicked = false
}

func (g *Gate[R]) describe(request R, arrival Arrival) (Check, error) {
	check := Check{Method: arrival.Method, Endpoint: arrival.Path}
	if g.User != nil {
		check.User = g.User(request)
	}
	if g.IP != nil {
		check.IP = strings.TrimSpace(g.IP(request))
	}
	if check.IP == "" {
		address, err := clientAddress(arrival.Peer, arrival.ForwardedFor, g.TrustedProxies)
		if err != nil {
			return check, err
		}
		check.IP = address.String()
	}
	if g.Amend != nil {
		g.Amend(request, &check)
	}
	return check, refuseDotSegments(check.Endpoint)
}

// Headgate resolves /search/%2e%2e/health to /health, where routers serve it from /search/.
func refuseDotSegments(endpoint string) error {
	path, _ := url.PathUnescape(endpoint) // a request's path is always well escaped
	for segment := range strings.SplitSeq(path, "/") {
		if segment == "." || segment == ".." {
			return invalid(`the path must have no "." or ".." segment`)
		}
	}
	return nil
}
