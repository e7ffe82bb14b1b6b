package apitest

import (
	"cmp"
	"crypto/rand"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Password is every test member's.
const Password = "correct horse battery"

// largeBody is the most that net/http reads of a body that its handler has refused. With more it hangs up, and a
// caller that is still sending may see only that.
const largeBody = 256 << 10

// sharedClient is for an API that this package did not start.
var sharedClient = newClient()

func newClient() *http.Client {
	return &http.Client{Timeout: time.Minute, Transport: &http.Transport{MaxIdleConnsPerHost: 128, ExpectContinueTimeout: time.Minute}}
}

// Caller sends requests with one bearer token.
type Caller struct {
	T     testing.TB
	API   *API
	Token string
}

// As returns a caller with the token, which may be empty.
func (api *API) As(t testing.TB, token string) *Caller { return &Caller{T: t, API: api, Token: token} }

// Via returns the same caller on another node.
func (c *Caller) Via(api *API) *Caller { return api.As(c.T, c.Token) }

// Do sends a request. Headers are names and values in turn.
func (c *Caller) Do(method, path, body string, headers ...string) *Response {
	c.T.Helper()
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.API.URL+path, strings.NewReader(body))
	require.NoError(c.T, err)
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if len(body) >= largeBody {
		request.Header.Set("Expect", "100-continue")
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := cmp.Or(c.API.client, sharedClient).Do(request)
	require.NoError(c.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.T, err)
	answer := &Response{t: c.T, request: method + " " + path, Status: response.StatusCode, Header: response.Header, Body: string(text)}
	require.NoError(c.T, conform(request, answer), "%s", answer)
	return answer
}

// Get sends a GET.
func (c *Caller) Get(path string) *Response {
	c.T.Helper()
	return c.Do(http.MethodGet, path, "")
}

// Post sends a POST.
func (c *Caller) Post(path, body string) *Response {
	c.T.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Put sends a PUT.
func (c *Caller) Put(path, body string) *Response {
	c.T.Helper()
	return c.Do(http.MethodPut, path, body)
}

// Patch sends a PATCH.
func (c *Caller) Patch(path, body string) *Response {
	c.T.Helper()
	return c.Do(http.MethodPatch, path, body)
}

// Delete sends a DELETE.
func (c *Caller) Delete(path string) *Response {
	c.T.Helper()
	return c.Do(http.MethodDelete, path, "")
}

// Check sends a check.
func (c *Caller) Check(body string) *Response {
	c.T.Helper()
	return c.Post("/v1/check", body)
}

// Passes sends a check some times, and counts how many were allowed.
func (c *Caller) Passes(times int, body string) (allowed int) {
	c.T.Helper()
	for range times {
		if c.Check(body).Status == http.StatusOK {
			allowed++
		}
	}
	return allowed
}

// Team is a tenant's first owner.
type Team struct {
	*Caller
	Email string
}

// SignUp makes a new tenant.
func (api *API) SignUp(t testing.TB) *Team {
	t.Helper()
	email := strings.ToLower(rand.Text()) + "@example.com"
	answer := api.As(t, "").Post("/v1/signup", `{"email": "`+email+`", "password": "`+Password+`", "tenant": "Test"}`)
	return &Team{Caller: api.As(t, answer.Is(http.StatusCreated).Text("token")), Email: email}
}

// Key is an API key.
type Key struct {
	*Caller
	ID string
}

// PutPlan saves a plan.
func (team *Team) PutPlan(name, plan string) {
	team.T.Helper()
	answer := team.Put("/v1/plans/"+name, plan)
	require.Contains(team.T, []int{http.StatusOK, http.StatusCreated}, answer.Status, "%s", answer)
}

// NewKey makes a key from the body of the request.
func (team *Team) NewKey(fields string) *Key {
	team.T.Helper()
	answer := team.Post("/v1/keys", fields).Is(http.StatusCreated)
	return &Key{Caller: team.API.As(team.T, answer.Text("secret")), ID: answer.Text("id")}
}

// KeyOn saves a plan as "p", and makes a key on it that is its own owner.
func (team *Team) KeyOn(plan string) *Key {
	team.T.Helper()
	team.PutPlan("p", plan)
	return team.NewKey(`{"name": "k", "plan": "p"}`)
}

// Eventually waits for a condition, which runs on the test's own goroutine and so may use a Caller.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	const patience, shortestPause, longestPause = 2 * time.Minute, 20 * time.Millisecond, 500 * time.Millisecond
	deadline := time.Now().Add(patience)
	for began := time.Now(); !holds(); began = time.Now() {
		require.True(t, time.Now().Before(deadline), "timed out waiting until %s", what)
		// On a busy machine, looking again at once would take the processor from the work that is waited for.
		time.Sleep(min(max(3*time.Since(began), shortestPause), longestPause))
	}
}
