package apitest

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Metrics scrapes a node that has MetricsListen set, and returns each value by its name and labels.
func (api *API) Metrics(t testing.TB) map[string]float64 {
	t.Helper()
	listener := &API{URL: "http://" + api.Node.MetricsAddress(), client: api.client}
	values := map[string]float64{}
	for line := range strings.Lines(listener.As(t, "").Get("/metrics").Is(200).Body) {
		if series, text, ok := strings.Cut(strings.TrimSpace(line), " "); ok && strings.HasPrefix(series, "headgate_") {
			value, err := strconv.ParseFloat(text, 64)
			require.NoError(t, err)
			values[series] = value
		}
	}
	return values
}
