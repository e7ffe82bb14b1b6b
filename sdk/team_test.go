//go:build clients

package sdk_test

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// team is a tenant of the real server.
type team struct{ server, token, id string }

func signUp(t *testing.T, server string) team {
	team := team{server: server}
	account := object{"email": rand.Text() + "@example.com", "password": rand.Text(), "tenant": "Shop"}
	team.token = team.call(t, http.MethodPost, "/v1/signup", account)["token"].(string)
	team.id = team.call(t, http.MethodGet, "/v1/me", nil)["tenant"].(object)["id"].(string)
	return team
}

// keyOn makes a plan and a key that share no counter with any other.
func (team team) keyOn(t *testing.T, rules []object) (plan, secret string) {
	plan = strings.ToLower(rand.Text())
	team.call(t, http.MethodPut, "/v1/plans/"+plan, object{"rules": rules})
	return plan, team.call(t, http.MethodPost, "/v1/keys", object{"name": plan, "plan": plan})["secret"].(string)
}

func (team team) call(t *testing.T, method, path string, body object) object {
	text := ""
	if body != nil {
		text = encode(body)
	}
	answer := send(t.Context(), method, team.server+path, map[string]string{"Authorization": "Bearer " + team.token}, text)
	require.Empty(t, mismatch("", object{"status": "200..201"}, answer), "%s: %v", path, answer)
	return answer["body"].(object)
}

// A connection is never used twice, so that a hang-up or a crashed handler cannot touch the next request.
var browser = &http.Client{Timeout: answerTimeout, Transport: &http.Transport{DisableKeepAlives: true}}

// send gives status, headers in lower case and body, or else error.
func send(ctx context.Context, method, url string, headers map[string]string, body string) object {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return object{"error": err.Error()}
	}
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	response, err := browser.Do(request)
	if err != nil {
		return object{"error": err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // a case may hang up on purpose
	got := object{}
	for name := range response.Header {
		got[strings.ToLower(name)] = response.Header.Get(name)
	}
	return object{"status": float64(response.StatusCode), "headers": got, "body": parse(text)}
}
