package envoy_test

import (
	"slices"
	"testing"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/headgate-quota/headgate/internal/apitest"
	"github.com/headgate-quota/headgate/internal/node"
	"github.com/headgate-quota/headgate/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const (
	ok        = rls.RateLimitResponse_OK
	overLimit = rls.RateLimitResponse_OVER_LIMIT
	tenAnHour = `{"rules": [{"name": "r", "limit": 10, "period": "1h"}]}`
)

var withGRPC = apitest.Setting(func(s *node.Settings) { s.GRPCListen = "127.0.0.1:0" })

func dial(t *testing.T, address string) *grpc.ClientConn {
	connection, err := grpc.NewClient("passthrough:///"+address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = connection.Close() })
	return connection
}

// proxy calls as Envoy does, with the official client.
type proxy struct {
	t        *testing.T
	client   rls.RateLimitServiceClient
	metadata []string
	team     *apitest.Team
	key      *apitest.Key
}

func connect(t *testing.T, api *apitest.API, plan string) proxy {
	team := api.SignUp(t)
	key := team.KeyOn(plan)
	return proxy{t, rls.NewRateLimitServiceClient(dial(t, api.Node.GRPCAddress())), []string{"authorization", "Bearer " + key.Token}, team, key}
}

// start runs a node whose clock stands still.
func start(t *testing.T, plan string, options ...apitest.Option) proxy {
	t.Parallel()
	return connect(t, apitest.Start(t, append(options, withGRPC, apitest.NewClock().Drive)...), plan)
}

// entries takes keys and values in turn.
func entries(pairs ...string) *common.RateLimitDescriptor {
	descriptor := &common.RateLimitDescriptor{}
	for pair := range slices.Chunk(pairs, 2) {
		descriptor.Entries = append(descriptor.Entries, &common.RateLimitDescriptor_Entry{Key: pair[0], Value: pair[1]})
	}
	return descriptor
}

func hits(n uint64) *common.RateLimitDescriptor {
	descriptor := entries("generic_key", "all")
	descriptor.HitsAddend = wrapperspb.UInt64(n)
	return descriptor
}

func request(descriptors ...*common.RateLimitDescriptor) *rls.RateLimitRequest {
	return &rls.RateLimitRequest{Domain: "app", Descriptors: descriptors}
}

func (p proxy) call(r *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
	return p.client.ShouldRateLimit(metadata.AppendToOutgoingContext(p.t.Context(), p.metadata...), r)
}

// gets asserts the code, overall and of each descriptor.
func (p proxy) gets(code rls.RateLimitResponse_Code, r *rls.RateLimitRequest) *rls.RateLimitResponse {
	p.t.Helper()
	response, err := p.call(r)
	require.NoError(p.t, err)
	require.NoError(p.t, response.ValidateAll())
	assert.Equal(p.t, code, response.OverallCode)
	require.Len(p.t, response.Statuses, len(r.Descriptors))
	for _, each := range response.Statuses {
		assert.Equal(p.t, code, each.Code)
	}
	return response
}

func (p proxy) fails(code codes.Code, text string, r *rls.RateLimitRequest) {
	p.t.Helper()
	_, err := p.call(r)
	assert.Equal(p.t, code, status.Code(err), "%v", err)
	assert.ErrorContains(p.t, err, text)
}

func header(response *rls.RateLimitResponse, name string) string {
	for _, h := range response.ResponseHeadersToAdd {
		if h.Key == name {
			return h.Value
		}
	}
	return ""
}
