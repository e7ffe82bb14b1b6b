package load_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/bench/internal/load"
)

// echo answers with the request's body, refuses the body "no", and counts how often it has had each.
type echo struct {
	mu   sync.Mutex
	seen map[string]int
}

func (e *echo) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	e.mu.Lock()
	e.seen[string(body)]++
	e.mu.Unlock()
	if string(body) == "no" {
		w.WriteHeader(http.StatusTooManyRequests)
	}
	_, _ = w.Write(body) // wrk hangs up on its last requests
}

func (e *echo) times(body string) int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.seen[body]
}

func againstEcho(t *testing.T, bodies ...string) (*load.Generator, *echo) {
	handler := &echo{seen: map[string]int{}}
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	generator := &load.Generator{Address: server.Listener.Addr().String(), Count: len(bodies), Request: func(i int) string {
		return fmt.Sprintf("POST / HTTP/1.1\r\nHost: test\r\nContent-Length: %d\r\n\r\n%s", len(bodies[i]), bodies[i])
	}}
	require.NoError(t, generator.WriteFiles(t.TempDir()))
	return generator, handler
}

func TestACycleSendsEachRequestOnce(t *testing.T) {
	// net/http sends the long one in chunks.
	bodies := []string{"a", strings.Repeat("long", 20_000), "", "b", "c"}
	generator, _ := againstEcho(t, bodies...)
	var mu sync.Mutex
	var answers []string

	err := generator.Send(t.Context(), len(bodies), 2, func(_ int, body []byte) error {
		mu.Lock()
		defer mu.Unlock()
		answers = append(answers, string(body))
		return nil
	})

	require.NoError(t, err)
	assert.ElementsMatch(t, bodies, answers)
	least, most := generator.TimesSentFirst()
	assert.Equal(t, []int{1, 1}, []int{least, most})
}

func TestAWrongAnswerEndsTheRun(t *testing.T) {
	wrong := errors.New("not this")
	generator, _ := againstEcho(t, "a")
	assert.ErrorIs(t, generator.Send(t.Context(), 1<<30, 4, func(int, []byte) error { return wrong }), wrong)
}

func TestWrkGoesOnWithTheCycleAndCountsRefusals(t *testing.T) {
	generator, server := againstEcho(t, "first", "two\nlines", "no")
	require.NoError(t, generator.Send(t.Context(), 2, 1, func(int, []byte) error { return nil }))

	result, err := generator.Measure(t.Context(), time.Second, 1)

	require.NoError(t, err)
	assert.InDelta(t, result.Sent, result.Answered, 1)
	assert.Equal(t, (result.Answered+2)/3, result.Refused, "the refused request comes first, and then every third")
	least, most := generator.TimesSentFirst()
	assert.LessOrEqual(t, least, server.times("first"))
	assert.GreaterOrEqual(t, most, server.times("first"))
	assert.LessOrEqual(t, most-least, 1)
}
