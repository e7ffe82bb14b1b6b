package load_test

import (
	"errors"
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

func againstEcho(t *testing.T, bodies ...string) *load.Generator {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		_, err = w.Write(body)
		assert.NoError(t, err)
	}))
	t.Cleanup(echo.Close)
	requests := &load.Requests{}
	for _, body := range bodies {
		requests.Post("/", "secret", []byte(body))
	}
	return &load.Generator{Address: echo.Listener.Addr().String(), Requests: requests}
}

func TestACycleSendsEachRequestOnce(t *testing.T) {
	// net/http sends the long one in chunks.
	bodies := []string{"a", strings.Repeat("long", 20_000), "", "b", "c"}
	generator := againstEcho(t, bodies...)
	var mu sync.Mutex
	var answers []string

	result, err := generator.RunCycle(t.Context(), 2, func(_ int, body []byte) error {
		mu.Lock()
		defer mu.Unlock()
		answers = append(answers, string(body))
		return nil
	})

	require.NoError(t, err)
	assert.ElementsMatch(t, bodies, answers)
	assert.Len(t, result.Latencies, len(bodies))
	assert.Equal(t, 1, generator.Cycles())
}

func TestAWrongAnswerEndsTheRun(t *testing.T) {
	wrong := errors.New("not this")
	_, err := againstEcho(t, "a").RunFor(t.Context(), time.Minute, 4, func(int, []byte) error { return wrong })
	assert.ErrorIs(t, err, wrong)
}

func TestPercentilesGoByNearestRank(t *testing.T) {
	result := load.Result{Latencies: []time.Duration{1, 2, 3, 4}}
	assert.EqualValues(t, 2, result.Percentile(50))
	assert.EqualValues(t, 4, result.Percentile(99))
}
