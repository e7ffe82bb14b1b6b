package server

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

const callers = 8

// Team is a tenant of a Headgate node.
type Team struct {
	client *http.Client
	base   string
	// Token is for the management routes.
	Token string
}

// SignUp makes a new tenant.
func SignUp(ctx context.Context, address string) (*Team, error) {
	t := &Team{base: "http://" + address, client: &http.Client{Timeout: 2 * time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: callers}}}
	account, err := t.create(ctx, http.MethodPost, "/v1/signup",
		fmt.Sprintf(`{"email": "%s@example.com", "password": %q, "tenant": "bench"}`, rand.Text(), rand.Text()))
	t.Token = account.Token
	return t, err
}

// Close closes the team's connections.
func (t *Team) Close() { t.client.CloseIdleConnections() }

// PutPlan makes a plan.
func (t *Team) PutPlan(ctx context.Context, name, plan string) error {
	_, err := t.create(ctx, http.MethodPut, "/v1/plans/"+name, plan)
	return err
}

// CreateKeys returns the secrets of new keys.
func (t *Team) CreateKeys(ctx context.Context, plan string, count int, owner func(i int) string) ([]string, error) {
	secrets := make([]string, count)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callers)
	for i := range secrets {
		group.Go(func() error {
			key, err := t.create(ctx, http.MethodPost, "/v1/keys", fmt.Sprintf(`{"name": "k", "plan": %q, "owner": %q}`, plan, owner(i)))
			secrets[i] = key.Secret
			return err
		})
	}
	return secrets, group.Wait()
}

// issued has the fields that are needed from any answer.
type issued struct {
	Token  string `json:"token"`
	Secret string `json:"secret"`
}

func (t *Team) create(ctx context.Context, method, path, body string) (answer issued, err error) {
	var text strings.Builder
	status, err := t.Send(ctx, t.Token, method, path, body, &text)
	if err != nil {
		return answer, err
	}
	if status != http.StatusCreated {
		return answer, fmt.Errorf("%s %s: %d: %s", method, path, status, &text)
	}
	err = json.Unmarshal([]byte(text.String()), &answer)
	return answer, err
}

// Send makes one request, and copies the answer's body.
func (t *Team) Send(ctx context.Context, bearer, method, path, body string, answer io.Writer) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, method, t.base+path, strings.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	response, err := t.client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(answer, response.Body)
	return response.StatusCode, err
}
