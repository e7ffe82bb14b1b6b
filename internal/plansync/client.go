// Package plansync carries plans between files and a Headgate server, through its REST API.
package plansync

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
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

func (c *Client) newRequest(ctx context.Context, method, path string, body []byte) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base.JoinPath(path).String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+c.token)
	request.Header.Set("Content-Type", "application/json")
	return request, nil
}

// send returns the body of a successful answer. The server's own refusals are faults.
func (c *Client) send(request *http.Request) ([]byte, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no answer from Headgate: %w", err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerSize))
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading the answer of %s: %w", request.URL.Redacted(), err)
	case response.StatusCode != http.StatusOK && response.StatusCode != http.StatusCreated:
		return nil, refusal(response, body)
	}
	return body, nil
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
