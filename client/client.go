// Package client calls Headgate, and limits net/http servers with it. Packages ginlimit and
// grpclimit do the same for Gin and gRPC.
//
// A check ends in one of three ways:
//
//   - Headgate decides. A rejection is a [Decision] too, not an error.
//   - Headgate is unreachable, slow or overloaded. The client decides: it allows, or with
//     [FailClosed] rejects, and puts the cause in [Decision.Failure].
//   - The call itself is at fault: a wrong key, bad input, a URL that is not Headgate's, or a
//     context that has ended. That is always an error, and never allows anything.
package client

import (
	"cmp"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// DefaultTimeout leaves a server whose Redis hangs the 150 ms it needs to apply the plan's own policy.
const DefaultTimeout = 500 * time.Millisecond

const (
	idleConnections = 1024
	connectTimeout  = 5 * time.Second
	warningInterval = 10 * time.Second
)

// Client calls Headgate with one API key. Make one and share it: it is safe for concurrent use.
type Client struct {
	url, key   string
	tenant     *string
	http       *http.Client
	timeout    time.Duration
	failClosed bool
	logger     *slog.Logger
	warnings   *rate.Sometimes
}

// Option changes a default of [New].
type Option func(*Client)

// FailClosed rejects checks that Headgate does not decide. The default is to allow them.
func FailClosed() Option { return func(c *Client) { c.failClosed = true } }

// WithTimeout bounds each call, in place of [DefaultTimeout]. Time spent in [Client.Wait]'s queue does not count.
func WithTimeout(timeout time.Duration) Option { return func(c *Client) { c.timeout = timeout } }

// WithTransport replaces the client's own pool of connections, for private certificates or tracing.
func WithTransport(transport http.RoundTripper) Option {
	return func(c *Client) { c.http.Transport = transport }
}

// WithLogger replaces [slog.Default] for failures that no caller is told of. They are logged at most once in 10 s.
func WithLogger(logger *slog.Logger) Option { return func(c *Client) { c.logger = logger } }

// WithTenant makes the key of any other tenant a 401. The id is tenant.id from GET /v1/me.
//
// It must be used whenever keys come from your callers, through [Options.Key] or [Client.WithKey].
// Without it, anyone who can sign up on the same server can issue themselves a key that passes,
// with any plan and in the name of any owner.
func WithTenant(id string) Option { return func(c *Client) { c.tenant = new(strings.TrimSpace(id)) } }

// New returns a client of the server at baseURL, without calling it. The key may be empty if
// every call brings its own, through [Client.WithKey] or [Options.Key]; see [WithTenant].
func New(baseURL, key string, options ...Option) (*Client, error) {
	baseURL = strings.TrimRight(strings.TrimSpace(baseURL), "/")
	base, err := url.Parse(baseURL)
	if err != nil || base.Host == "" || (base.Scheme != "http" && base.Scheme != "https") || strings.ContainsAny(baseURL, "?#") {
		return nil, errors.New("headgate: the URL must be like http://127.0.0.1:8080, with no query")
	}
	c := &Client{url: baseURL, http: newHTTPClient(), timeout: DefaultTimeout, warnings: &rate.Sometimes{Interval: warningInterval}}
	for _, option := range options {
		option(c)
	}
	if c.timeout <= 0 {
		return nil, errors.New("headgate: the timeout must be above zero")
	}
	if c.tenant != nil && !isToken(*c.tenant) {
		return nil, errors.New("headgate: the tenant's id is missing or malformed; it is tenant.id from GET /v1/me")
	}
	return c.WithKey(key), nil
}

func newHTTPClient() *http.Client {
	return &http.Client{
		// Following a redirect would turn a POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2:   true,
			// net/http keeps two, so concurrent callers would dial for most calls and run out of ports.
			MaxIdleConnsPerHost: idleConnections,
			IdleConnTimeout:     90 * time.Second,
		},
	}
}

// WithKey returns a client that uses another API key. It is cheap, and shares c's connections.
func (c *Client) WithKey(key string) *Client {
	other := *c
	other.key = strings.TrimSpace(key)
	return &other
}

// CloseIdleConnections closes the connections that no call is using. The client stays usable.
func (c *Client) CloseIdleConnections() { c.http.CloseIdleConnections() }

func (c *Client) warn(message string, err error) {
	c.warnings.Do(func() { cmp.Or(c.logger, slog.Default()).Warn(message, "error", err) })
}
