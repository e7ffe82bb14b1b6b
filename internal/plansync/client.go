// Package plansync carries plans between files and a Headgate server, through its REST API.
package plansync

import (
	"bytes"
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
)

const (
	callTimeout = 30 * time.Second
	// maxAnswerSize is well above the largest plan.
	maxAnswerSize = 16 << 20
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

// call sends one request, and hands the body of a successful answer to decode. The server's own refusals are faults.
func (c *Client) call(ctx context.Context, method string, address *url.URL, header http.Header, body []byte, decode func([]byte) error) error {
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Content-Type": {"application/json"}, "Accept": {"application/json"}}
	maps.Copy(request.Header, header)
	response, err := c.http.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from Headgate: %w", err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	switch {
	case err != nil:
		return fmt.Errorf("reading the answer of %s: %w", address.Redacted(), err)
	case response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated:
		return refusal(response, answer)
	}
	if err := decode(answer); err != nil {
		return fmt.Errorf("cannot read the answer of %s (check --url, and that the server is no newer than this program): %w", address.Redacted(), err)
	}
	return nil
}

var kindOfStatus = map[int]fault.Kind{
	http.StatusNotFound:           fault.NotFound,
	http.StatusPreconditionFailed: fault.Stale,
}

func refusal(response *http.Response, body []byte) error {
	if target, err := response.Location(); err == nil {
		return fmt.Errorf("the server redirects to %s; set --url to the address that it wants", target.Redacted())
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
