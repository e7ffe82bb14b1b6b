package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// The server hangs up on a request that is far too large, and net/http will not send a key with a
// control character. Both would look like an outage and fail open, so they are refused here.
const (
	maxKeySize   = 1 << 10
	maxQuerySize = 64 << 10
	maxBodySize  = 16 << 10
	maxBatchSize = 1 << 20
)

const maxReplySize = 32 << 20

// reply is a response, read to its end so that the connection can be used again.
type reply struct {
	status int
	header http.Header
	body   []byte
}

// call posts a small body and decodes the answer.
func (c *Client) call(ctx context.Context, path string, body, answer any) error {
	r, err := c.post(ctx, path, body, maxBodySize)
	if err != nil {
		return err
	}
	return r.decode(answer)
}

func (c *Client) post(ctx context.Context, path string, body any, limit int) (reply, error) {
	text, err := encode(body, "a call to "+path, limit)
	if err != nil {
		return reply{}, err
	}
	return c.send(ctx, http.MethodPost, path, text)
}

func encode(body any, name string, limit int) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false) // six bytes for each & would take a valid endpoint past the limit
	if err := encoder.Encode(body); err != nil {
		return nil, invalid(err.Error())
	}
	if text.Len() > limit {
		return nil, pastLimit(name, limit)
	}
	return text.Bytes()[:text.Len()-1], nil // without the encoder's newline
}

func pastLimit(name string, limit int) error {
	return tooLarge(fmt.Sprintf("%s must be at most %d KiB", name, limit>>10))
}

// isToken says whether text can be sent as a key or an id.
func isToken(text string) bool {
	return text != "" && len(text) <= maxKeySize && !strings.ContainsFunc(text, func(r rune) bool { return r < '!' || r > '~' })
}

func (c *Client) send(ctx context.Context, method, path string, body []byte) (reply, error) {
	if !isToken(c.key) {
		return reply{}, unauthenticated("the API key is missing or malformed")
	}
	if err := c.health.admit(); err != nil {
		return reply{}, cmp.Or(ctx.Err(), err)
	}
	bounded, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(bounded, method, c.url+path, bytes.NewReader(body))
	if err != nil {
		return reply{}, err
	}
	request.Header.Set("Authorization", "Bearer "+c.key)
	request.Header.Set("Content-Type", "application/json")
	if c.tenant != nil {
		request.Header.Set("X-Headgate-Tenant", *c.tenant)
	}
	r, err := c.roundTrip(request)
	switch {
	case err == nil:
		c.health.note(r.outage())
		return r, nil
	case ctx.Err() != nil:
		return reply{}, ctx.Err()
	}
	c.health.note(noAnswer{err})
	return reply{}, noAnswer{err}
}

func (c *Client) roundTrip(request *http.Request) (reply, error) {
	response, err := c.http.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplySize))
	return reply{response.StatusCode, response.Header, body}, err
}

func (r reply) decode(answer any) error {
	if r.status != http.StatusOK || json.Unmarshal(r.body, answer) != nil {
		return r.failure()
	}
	return nil
}

// outage is nil for a reply that shows the server to be working.
func (r reply) outage() error {
	if r.status < http.StatusInternalServerError {
		return nil
	}
	if _, decided := r.decision(); decided {
		return nil
	}
	return r.failure()
}

// failure explains a reply that is not the answer asked for.
func (r reply) failure() error {
	var problem Problem
	if json.Unmarshal(r.body, &problem) == nil && strings.HasPrefix(problem.Type, problemPrefix) {
		return &problem
	}
	// A proxy in front of Headgate answers so when it is down.
	if r.status >= http.StatusInternalServerError {
		return noAnswer{fmt.Errorf("status %d", r.status)}
	}
	return fmt.Errorf("headgate: the reply, with status %d, is not Headgate's; check the URL", r.status)
}
