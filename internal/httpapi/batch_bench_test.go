package httpapi_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/headgate-quota/headgate/internal/apitest"
)

// BenchmarkBatch is for profiling. It leaves the answer unread, so that nearly all the work is the server's.
func BenchmarkBatch(b *testing.B) {
	bodies := make([]string, 1000)
	for i := range bodies {
		checks := make([]string, 100)
		for j := range checks {
			checks[j] = fmt.Sprintf(`{"user":"user-%d"}`, i*len(checks)+j)
		}
		bodies[i] = `{"checks":[` + strings.Join(checks, ",") + `]}`
	}
	for name, backend := range map[string]apitest.Option{"embedded": apitest.Embedded, "shared": apitest.Shared} {
		b.Run(name, func(b *testing.B) {
			api := apitest.Start(b, backend)
			key := api.SignUp(b).KeyOn(`{"rules": [{"name": "r", "by": ["user"], "limit": 1000, "period": "1h"}]}`)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, api.URL+"/v1/check/batch", strings.NewReader(bodies[i%len(bodies)]))
				require.NoError(b, err)
				request.Header.Set("Authorization", "Bearer "+key.Token)
				response, err := http.DefaultClient.Do(request)
				require.NoError(b, err)
				_, _ = io.Copy(io.Discard, response.Body)
				require.NoError(b, response.Body.Close())
				require.Equal(b, 200, response.StatusCode)
			}
		})
	}
}
