package work

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"github.com/headgate-quota/headgate/bench/internal/load"
)

// envoyCheck names the domain and descriptors of envoy-ratelimit.yaml.
const envoyCheck = `{"domain":"headgate-bench","descriptors":[` +
	`{"entries":[{"key":"user","value":%q}]},` +
	`{"entries":[{"key":"ip","value":%q}]},` +
	`{"entries":[{"key":"endpoint","value":%q}]}]}`

// EnvoyRequests builds one check for each user, for the HTTP API of Envoy's ratelimit service.
func (w Work) EnvoyRequests(secret string) *load.Requests {
	requests := &load.Requests{}
	for user := range w.Users {
		requests.Post("/json", secret, fmt.Appendf(nil, envoyCheck, subjectsOf(user)...))
	}
	return requests
}

// EnvoyAllowed accepts a check that passed a limit on every subject. The service also answers 200,
// without asking Redis, to descriptors that it has no limit for.
func EnvoyAllowed(status int, body []byte) error {
	if status != http.StatusOK || bytes.Count(body, []byte(`"currentLimit"`)) != len(Subjects) {
		return errors.New("want 200 and a limit on each descriptor (is bench/envoy-ratelimit.yaml loaded?)")
	}
	return nil
}
