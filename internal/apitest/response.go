package apitest

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Response is an answer, with assertions that chain.
type Response struct {
	t       testing.TB
	request string
	Status  int
	Header  http.Header
	Body    string
}

func (r *Response) String() string {
	return fmt.Sprintf("%.200s → %d %.2000s", r.request, r.Status, r.Body)
}

// Is ends the test unless the answer has the status.
func (r *Response) Is(status int) *Response {
	r.t.Helper()
	require.Equal(r.t, status, r.Status, "%s", r)
	return r
}

// Has asserts that the body has the members of an object. Its names are gjson paths, such as
// rules.0.name or items.#, and null stands for a member that must be absent or null.
func (r *Response) Has(members string) *Response {
	r.t.Helper()
	require.True(r.t, gjson.Valid(members), "not JSON: %s", members)
	for path, want := range gjson.Parse(members).Map() {
		assert.Equal(r.t, want.Value(), r.At(path).Value(), "%s of %s", path, r)
	}
	return r
}

// Fails asserts a problem with the status, whose detail has each of the texts.
func (r *Response) Fails(status int, details ...string) *Response {
	r.t.Helper()
	assert.Equal(r.t, status, r.Status, "%s", r)
	assert.Equal(r.t, "application/problem+json", r.Header.Get("Content-Type"), "%s", r)
	for _, detail := range details {
		assert.Contains(r.t, r.Text("detail"), detail, "%s", r)
	}
	return r
}

// At returns the value at a gjson path.
func (r *Response) At(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Text returns the text at a gjson path.
func (r *Response) Text(path string) string { return r.At(path).String() }
