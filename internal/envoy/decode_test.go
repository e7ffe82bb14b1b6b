package envoy_test

import (
	"bytes"
	"strings"
	"testing"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/headgate-quota/headgate/internal/apitest"
)

// callEncoded sends bytes that Go's protobuf would refuse to produce.
func (p proxy) callEncoded(encoded []byte) (*rls.RateLimitResponse, error) {
	opaque, response := &emptypb.Empty{}, &rls.RateLimitResponse{}
	opaque.ProtoReflect().SetUnknown(encoded)
	ctx := metadata.AppendToOutgoingContext(p.t.Context(), p.metadata...)
	return response, dial(p.t, p.team.API.Node.GRPCAddress()).Invoke(ctx, rls.RateLimitService_ShouldRateLimit_FullMethodName, opaque, response)
}

func TestValueThatIsNotUTF8IsLimited(t *testing.T) {
	p := start(t, `{"rules": [{"name": "r", "by": ["user", "endpoint", "attr.agent"], "limit": 2, "period": "1h"}]}`)
	encoded, err := proto.Marshal(request(entries("user", "Zo~", "path", "/caf~"), entries("agent", "é~"), hits(2)))
	require.NoError(t, err)
	codeWith := func(invalid byte) rls.RateLimitResponse_Code {
		response, err := p.callEncoded(bytes.ReplaceAll(encoded, []byte("~"), []byte{invalid}))
		require.NoError(t, err)
		return response.OverallCode
	}
	assert.Equal(t, []rls.RateLimitResponse_Code{ok, overLimit, ok}, []rls.RateLimitResponse_Code{codeWith(0xe9), codeWith(0xe9), codeWith(0xeb)})
	p.gets(overLimit, request(entries("user", "Zo%E9", "path", "/caf%e9", "agent", "é%E9")))
}

func TestMalformedRequestIsLogged(t *testing.T) {
	p := start(t, tenAnHour)
	descriptorCutShort := []byte{0x12, 0x02, 0x0a, 0x05}
	_, err := p.callEncoded(descriptorCutShort)
	assert.Equal(t, codes.InvalidArgument, status.Code(err))
	assert.Contains(t, p.team.API.Log.String(), "the request cannot be read")
}

func TestOversizeRequestIsLogged(t *testing.T) {
	p := start(t, tenAnHour)
	p.fails(codes.ResourceExhausted, "larger than max", request(entries("a", strings.Repeat("a", 128<<10))))
	apitest.Eventually(t, "the cause is logged", func() bool { return strings.Contains(p.team.API.Log.String(), "larger than max") })
}
