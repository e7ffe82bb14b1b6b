package delivery

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"

	"github.com/headgate-quota/headgate/internal/fault"
)

const (
	longestURL   = 2048
	longestReply = 16 << 10
)

// poster makes HTTP calls to URLs that tenants chose.
type poster struct {
	allowed []netip.Prefix
	// A bare transport follows no redirect, and its errors, unlike a client's, do not quote the URL.
	transport *http.Transport
}

func newPoster(allowed []netip.Prefix) *poster {
	// Control sees the address after the name is resolved, so a name cannot change its meaning in between.
	dialer := &net.Dialer{Control: func(_, address string, _ syscall.RawConn) error {
		if peer, err := netip.ParseAddrPort(address); err != nil || !mayReach(peer.Addr(), allowed) {
			return errNotPublic
		}
		return nil
	}}
	return &poster{allowed: allowed, transport: &http.Transport{
		Proxy:       nil, // a proxy would connect where the dialer cannot see
		DialContext: dialer.DialContext, TLSHandshakeTimeout: sendTimeout,
		DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: longestReply,
	}}
}

// setURL applies the field url. Its errors never quote the URL.
func (p *poster) setURL(to *target, fields ChannelFields) error {
	text := strings.TrimSpace(fields.URL.Onto(to.URL))
	switch {
	case text == "":
		return fault.At("/url", "url is required")
	case len(text) > longestURL:
		return fault.At("/url", "url must be at most %d bytes", longestURL)
	case text == to.URL || text == withoutLogin(to.URL):
		return nil // what was read back has been sent again
	}
	address, err := url.Parse(text)
	if err != nil || address.Scheme != "https" && address.Scheme != "http" || address.Hostname() == "" {
		return fault.At("/url", "url must be a whole URL that starts with https:// or http://")
	}
	if literal, err := netip.ParseAddr(address.Hostname()); err == nil && !mayReach(literal, p.allowed) {
		return fault.At("/url", "url: %v", errNotPublic)
	}
	to.URL = text
	return nil
}

// withoutLogin masks the user name too, since some receivers take a token there.
func withoutLogin(text string) string {
	address, err := url.Parse(text)
	if err != nil {
		return ""
	}
	if address.User != nil {
		address.User = url.User(masked)
	}
	return address.String()
}

// call is one POST of JSON.
type call struct {
	to target
	// query is added to the target's URL.
	query  url.Values
	header http.Header
	body   []byte
}

// post returns what judge makes of the reply.
func (p *poster) post(ctx context.Context, c call, judge func(*reply) error) error {
	request, err := c.request(ctx)
	if err != nil {
		return errors.New("the channel's URL is malformed")
	}
	secrets := secretsOf(c.to, request.URL)
	response, err := p.transport.RoundTrip(request)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return context.DeadlineExceeded
	case err != nil:
		// The transport quotes a reply that is not HTTP, and names the host of a wrong certificate.
		return errors.New(secrets.mask(withoutOurNetwork(err).Error()))
	}
	defer response.Body.Close()
	return judge(newReply(response, secrets))
}

func (c *call) request(ctx context.Context) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.to.URL, bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	if len(c.query) > 0 {
		query := request.URL.Query()
		maps.Copy(query, c.query)
		request.URL.RawQuery = query.Encode()
	}
	maps.Copy(request.Header, c.header)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Headgate")
	if login := request.URL.User; login != nil {
		password, _ := login.Password()
		request.SetBasicAuth(login.Username(), password)
	}
	return request, nil
}

// withoutOurNetwork keeps internal addresses, the resolver's among them, from the tenant.
func withoutOurNetwork(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the host's name could not be looked up")
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err
	}
	return err
}
