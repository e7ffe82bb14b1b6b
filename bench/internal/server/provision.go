package server

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/headgate-quota/headgate/bench/internal/work"
)

const provisioners = 8

type object = map[string]any

// Provision signs up on a Headgate node and writes the plan and keys that the work needs, all over
// the public API. It returns the keys' secrets.
func Provision(ctx context.Context, address string, w work.Work) ([]string, error) {
	client := &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: provisioners}}
	defer client.CloseIdleConnections()
	api := &management{client: client, base: "http://" + address}

	account, err := api.call(ctx, http.MethodPost, "/v1/signup",
		object{"email": "bench@example.com", "password": rand.Text(), "tenant": "bench"})
	if err != nil {
		return nil, err
	}
	api.token = account.Token
	if _, err := api.call(ctx, http.MethodPut, "/v1/plans/"+work.Plan, plan(w)); err != nil {
		return nil, err
	}
	return api.createKeys(ctx, w.Keys)
}

func plan(w work.Work) object {
	var rules []object
	for _, r := range w.Rules {
		rule := object{"name": r.Name, "algorithm": r.Algorithm, "limit": w.Capacity(r)}
		switch r.Algorithm {
		case "token_bucket":
			rule["limit"], rule["period"], rule["burst"] = 1, work.Refill.String(), w.Capacity(r)
		case "fixed_window":
			rule["period"] = "1h"
		case "calendar":
			rule["period"] = "month"
		}
		if r.By != "" {
			rule["by"] = []string{r.By}
		}
		if w.Leased {
			rule["sync"] = "leased"
		}
		rules = append(rules, rule)
	}
	return object{"rules": rules}
}

type management struct {
	client      *http.Client
	base, token string
}

// issued has the fields that provisioning needs from any answer.
type issued struct {
	Token  string `json:"token"`
	Secret string `json:"secret"`
}

func (m *management) createKeys(ctx context.Context, count int) ([]string, error) {
	secrets := make([]string, count)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(provisioners)
	for i := range secrets {
		group.Go(func() error {
			owner := work.Owner(i)
			key, err := m.call(ctx, http.MethodPost, "/v1/keys", object{"name": owner, "plan": work.Plan, "owner": owner})
			secrets[i] = key.Secret
			return err
		})
	}
	return secrets, group.Wait()
}

func (m *management) call(ctx context.Context, method, path string, body object) (answer issued, err error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, method, m.base+path, bytes.NewReader(encoded))
	if err != nil {
		return answer, err
	}
	request.Header.Set("Content-Type", "application/json")
	if m.token != "" {
		request.Header.Set("Authorization", "Bearer "+m.token)
	}
	response, err := m.client.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return answer, err
	}
	if response.StatusCode != http.StatusCreated {
		return answer, fmt.Errorf("%s %s: %s: %s", method, path, response.Status, text)
	}
	err = json.Unmarshal(text, &answer)
	return answer, err
}
