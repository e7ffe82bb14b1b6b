package delivery

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	longestURL    = 2048
	longestReply  = 16 << 10
	quotedReply   = 200
	masked        = "xxxxx"
	shortestToken = 16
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

// configure is kind.configure for a kind that has a URL. Its errors never quote the URL.
func (p *poster) configure(to *target, fields ChannelFields) error {
	if fields.To.To.Set {
		return fault.At("/to", "to is for an email channel; this one takes url")
	}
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

// post sends JSON. final says which statuses are not worth another try.
func (p *poster) post(ctx context.Context, address string, header http.Header, body []byte, final func(status int) bool) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the channel's URL is malformed")
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "Headgate")
	if login := request.URL.User; login != nil {
		password, _ := login.Password()
		request.SetBasicAuth(login.Username(), password)
	}
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return withoutOurNetwork(err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}
	return &refusal{
		reason: describe(response, request.URL), final: final(response.StatusCode),
		retryAfter: retryAfter(response.Header.Get("Retry-After"), time.Now()),
	}
}

// withoutOurNetwork keeps internal addresses, the resolver's among them, from the tenant.
func withoutOurNetwork(err error) error {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("the host %s could not be looked up", lookup.Name)
	}
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network.Err
	}
	return err
}

func describe(response *http.Response, address *url.URL) string {
	status := strings.TrimSpace(fmt.Sprintf("the receiver answered %d %s", response.StatusCode, http.StatusText(response.StatusCode)))
	if response.StatusCode/100 == 3 {
		return status + "; redirects are not followed"
	}
	// The status is the verdict; a reply that breaks off is quoted as far as it came.
	reply, _ := io.ReadAll(io.LimitReader(response.Body, longestReply))
	if text := strings.TrimSpace(string(reply)); text != "" {
		return status + ": " + wire.Shorten(withoutSecrets(text, address), quotedReply)
	}
	return status
}

// withoutSecrets is for error pages, which often repeat the request.
func withoutSecrets(text string, address *url.URL) string {
	secrets := []string{address.RequestURI(), address.Path}
	if login := address.User; login != nil {
		password, _ := login.Password()
		secrets = append(secrets, base64.StdEncoding.EncodeToString([]byte(login.Username()+":"+password)), cmp.Or(password, login.Username()))
	}
	// A page may escape the slashes, but a token is still a long segment.
	for segment := range strings.SplitSeq(address.Path, "/") {
		if len(segment) >= shortestToken {
			secrets = append(secrets, segment)
		}
	}
	for _, secret := range secrets {
		if secret != "" && secret != "/" {
			text = strings.ReplaceAll(text, secret, masked)
		}
	}
	return text
}

// retryAfter reads the header's seconds or date. Anything else is zero.
func retryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(0, date.Sub(now))
	}
	return 0
}
