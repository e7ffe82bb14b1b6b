// Package client calls Headgate, and limits net/http servers with it. Packages ginlimit and
// grpclimit do the same for Gin and gRPC.
//
// A check ends in one of three ways:
//
//   - Headgate decides. A rejection is a [Decision] too, not an error.
//   - Headgate is unreachable, slow or overloaded. The client decides: it allows, rejects with
//     [FailClosed] or counts with [FailLocal], and puts the cause in [Decision.Failure].
//   - The call itself is at fault: a wrong key, bad input, a URL that is not Headgate's, or a
//     context that has ended. That is always an error, and never allows anything.
package client

import (
	"cmp"
	"errors"
	"hash/maphash"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// DefaultTimeout leaves a server whose Redis hangs the 150 ms it needs to apply the plan's own policy.
const DefaultTimeout = 250 * time.Millisecond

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
	local      *localLimit
	onFailure  func(error)
	health     *health
	// shortcuts is nil if every check makes its own request.
	shortcuts *shortcuts
	logger    *slog.Logger
	warnings  *rate.Sometimes
}

// Option changes a default of [New].
type Option func(*Client)

// FailClosed rejects checks that Headgate does not decide. The default is to allow them.
func FailClosed() Option { return func(c *Client) { c.failClosed, c.local = true, nil } }

// FailLocal decides in this process the checks that Headgate does not. Each user, or else each address, may make
// limit checks in a period, whatever they cost. Others are rejected as [RateLimited].
func FailLocal(limit int, period time.Duration) Option {
	return func(c *Client) {
		c.failClosed, c.local = false, &localLimit{limit: limit, period: period, seed: maphash.MakeSeed()}
	}
}

// OnFailure has tell called for each check that Headgate did not decide, and each background call that met an
// outage. It must be quick, safe for concurrent use, and must not call the client.
func OnFailure(tell func(error)) Option { return func(c *Client) { c.onFailure = tell } }

// WithoutShortcuts gives every check a request of its own, made with the caller's context. By default concurrent
// checks share calls, a rejection is repeated for up to a second, and hot checks on leased rules are leased.
func WithoutShortcuts() Option { return func(c *Client) { c.shortcuts = nil } }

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
	c.health, c.shortcuts = &health{}, newShortcuts(c)
	for _, option := range options {
		option(c)
	}
	if c.timeout <= 0 {
		return nil, errors.New("headgate: the timeout must be above zero")
	}
	if c.local != nil && (c.local.limit <= 0 || c.local.period <= 0) {
		return nil, errors.New("headgate: the local limit and its period must be above zero")
	}
	if c.tenant != nil && !isToken(*c.tenant) {
		return nil, errors.New("headgate: the tenant's id is missing or malformed; it is tenant.id from GET /v1/me")
	}
	return c.WithKey(key), nil
}

// FromEnv is [New] with HEADGATE_URL and HEADGATE_KEY.
func FromEnv(options ...Option) (*Client, error) {
	baseURL := os.Getenv("HEADGATE_URL")
	if baseURL == "" {
		return nil, errors.New("headgate: HEADGATE_URL is not set")
	}
	return New(baseURL, os.Getenv("HEADGATE_KEY"), options...)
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

// Close reports the rejections that the client has repeated, returns its leases and closes idle connections. Call it
// before the program ends. It covers all clients from [Client.WithKey]. Later checks work, but all go to the server.
func (c *Client) Close() {
	if c.shortcuts != nil {
		c.shortcuts.leases.close()
		c.shortcuts.rejections.close()
	}
	c.CloseIdleConnections()
}

// complain is for the error, if any, of a call that no caller waits for.
func (c *Client) complain(message string, err error) {
	if err != nil {
		c.warn(message, err)
	}
	if c.onFailure != nil && isOutage(err) {
		c.onFailure(err)
	}
}

func (c *Client) warn(message string, err error) {
	c.warnings.Do(func() { cmp.Or(c.logger, slog.Default()).Warn(message, "error", err) })
}
