// Package plansync carries plans, owners, channels and alerts between files and a Headgate server, through its REST API.
package plansync

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	callTimeout = 30 * time.Second
	pageSize    = "1000"
	// maxAnswerSize is above a page of the largest owners.
	maxAnswerSize = 128 << 20
)

// Client calls one server for one tenant.
type Client struct {
	base  *url.URL
	token string
	http  *http.Client
}

// NewClient takes the server's address and a management token or a sign-in JWT.
func NewClient(address, token string) (*Client, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		// The address is not quoted, since it may hold a password.
		return nil, errors.New("--url (HEADGATE_URL) must be an address such as http://127.0.0.1:8080")
	}
	if token = strings.TrimSpace(token); token == "" {
		return nil, errors.New("set HEADGATE_TOKEN or --token to a management token; POST /v1/tokens makes one")
	}
	return &Client{base: base, token: token, http: &http.Client{
		Timeout: callTimeout,
		// Following a redirect could turn a PUT into a GET, whose 200 would pass for a saved plan.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

// request is one call of the API.
type request struct {
	method, collection string
	// name is the object's name or id, if the call is about one. action follows it in the path.
	name, action string
	query        url.Values
	header       http.Header
	body         any
}

// nameEscaper also escapes what a path may have but a server or a proxy would change: Gin takes + for a space, and
// an owner named .. would leave its collection.
var nameEscaper = strings.NewReplacer("+", "%20", ".", "%2E")

func (c *Client) addressOf(r *request) *url.URL {
	segments := []string{"v1", r.collection, nameEscaper.Replace(url.QueryEscape(r.name)), r.action}
	address := c.base.JoinPath(segments...)
	address.RawQuery = r.query.Encode()
	return address
}

// call sends one request, and hands the body of a successful answer to decode. The server's own refusals are faults.
func (c *Client) call(ctx context.Context, r request, decode func([]byte) error) (http.Header, error) {
	response, err := c.send(ctx, &r)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	address := response.Request.URL.Redacted()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the answer of %s: %w", address, err)
	case response.StatusCode == http.StatusNoContent && decode == nil:
		return response.Header, nil
	case decode == nil || response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated:
		return nil, refusal(response, answer)
	}
	if err := decode(answer); err != nil {
		return nil, fmt.Errorf("cannot read the answer of %s (check --url, and that the server is no newer than this program): %w", address, err)
	}
	return response.Header, nil
}

func (c *Client) send(ctx context.Context, r *request) (_ *http.Response, err error) {
	var body []byte
	if r.body != nil {
		if body, err = wire.Encode(r.body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, cmp.Or(r.method, http.MethodGet), c.addressOf(r).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	maps.Copy(request.Header, r.header)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from Headgate: %w", err)
	}
	return response, nil
}

// save makes a write whose answer matters only for its warnings.
func (c *Client) save(ctx context.Context, write request) ([]wire.Warning, error) {
	var saved wire.Warned
	_, err := c.call(ctx, write, part(&saved))
	return saved.Warnings, err
}

// whole refuses fields that it does not know. It is for plans and owners, which a save replaces: an export that
// lacked a field would erase it.
func whole(into any) func([]byte) error {
	return func(answer []byte) error { return wire.Decode(answer, into) }
}

// part passes over fields that it does not know.
func part(into any) func([]byte) error {
	return func(answer []byte) error { return json.Unmarshal(answer, into) }
}

// list reads every page of a collection.
func list[T any](ctx context.Context, c *Client, collection string, filter url.Values, decoder func(any) func([]byte) error) (items []T, err error) {
	for cursor := new(""); cursor != nil; {
		var page wire.List[T]
		query := url.Values{"cursor": {*cursor}, "limit": {pageSize}}
		maps.Copy(query, filter)
		if _, err := c.call(ctx, request{collection: collection, query: query}, decoder(&page)); err != nil {
			return nil, fmt.Errorf("listing %s: %w", collection, err)
		}
		items, cursor = append(items, page.Items...), page.NextCursor
	}
	return items, nil
}

// ifTagged makes a write conditional on an ETag, or on there being no such object if that is empty.
func ifTagged(tag string) http.Header {
	if tag == "" {
		return http.Header{"If-None-Match": {"*"}}
	}
	return http.Header{"If-Match": {`"` + tag + `"`}}
}

var kindOfStatus = map[int]fault.Kind{
	http.StatusNotFound:           fault.NotFound,
	http.StatusPreconditionFailed: fault.Stale,
}

func refusal(response *http.Response, body []byte) error {
	if target, err := response.Location(); err == nil {
		return fmt.Errorf("the server redirects to %s; set --url to the address that it wants", target.Redacted())
	}
	if bytes.Contains(body, []byte("HTTP request to an HTTPS server")) {
		return errors.New("the server uses TLS; start --url (HEADGATE_URL) with https://")
	}
	var problem struct {
		Detail  string `json:"detail"`
		Pointer string `json:"pointer"`
	}
	if json.Unmarshal(body, &problem) != nil || problem.Detail == "" {
		return fmt.Errorf("%s answered %s, and not as Headgate does; check --url", response.Request.URL.Redacted(), response.Status)
	}
	return &fault.Error{
		Kind:    kindOfStatus[response.StatusCode],
		Detail:  fmt.Sprintf("%s (%s)", problem.Detail, response.Status),
		Pointer: problem.Pointer,
	}
}
