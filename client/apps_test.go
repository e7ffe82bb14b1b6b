package client_test

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/headgate-quota/headgate/client"
	"github.com/headgate-quota/headgate/client/ginlimit"
	"github.com/headgate-quota/headgate/client/grpclimit"
)

func init() { gin.SetMode(gin.ReleaseMode) }

// app is a sample application, which each framework builds in its own way. It takes the user, the
// key and the address from headers, whose names end in -bin so that gRPC carries any bytes.
type app struct {
	headgate           *client.Client
	usersKey, fallback bool
	trusted            []netip.Prefix
	handle             func(context.Context)
	// status is what the handler answers. The default is 200.
	status int
}

const userHeader, keyHeader, ipHeader, forwardedFor = "user-bin", "key-bin", "ip-bin", "x-forwarded-for"

// answer has the HTTP status, or the one that a gRPC code stands for; 0 if the call broke off.
type answer struct {
	status int
	header http.Header
	text   string
}

// visit sends one request. Headers are names and values in turn.
type visit func(ctx context.Context, headers ...string) answer

type framework func(*testing.T, app) visit

func inEachFramework(t *testing.T, test func(t *testing.T, serve framework)) {
	for name, serve := range map[string]framework{
		"http":   func(t *testing.T, a app) visit { return serveHTTP(t, a.plain())("/orders") },
		"gin":    func(t *testing.T, a app) visit { return serveHTTP(t, a.gin())("/orders") },
		"unary":  func(t *testing.T, a app) visit { return serveGRPC(t, a, callUnary) },
		"stream": func(t *testing.T, a app) visit { return serveGRPC(t, a, callStream) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, serve)
		})
	}
}

func (a app) work(ctx context.Context) {
	if a.handle != nil {
		a.handle(ctx)
	}
}

func (a app) plain() http.Handler {
	from := func(name string) func(*http.Request) string {
		return func(r *http.Request) string { return r.Header.Get(name) }
	}
	options := client.Options{User: from(userHeader), IP: from(ipHeader), TrustedProxies: a.trusted}
	options.Amend = func(_ *http.Request, check *client.Check) { check.Attrs = map[string]string{"app": "sample"} }
	if a.usersKey {
		options.Key = from(keyHeader)
	}
	if a.fallback {
		options.Fallback = func(w http.ResponseWriter, _ *http.Request, _ client.Outcome) {
			_, _ = io.WriteString(w, "NOT_SERVING")
		}
	}
	return client.Middleware(a.headgate, options)(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		a.work(r.Context())
		w.WriteHeader(cmp.Or(a.status, http.StatusOK))
		_, _ = io.WriteString(w, "SERVING")
	}))
}

func (a app) gin() *gin.Engine {
	from := func(name string) func(*gin.Context) string {
		return func(c *gin.Context) string { return c.GetHeader(name) }
	}
	options := ginlimit.Options{User: from(userHeader), IP: from(ipHeader), TrustedProxies: a.trusted}
	options.Amend = func(_ *gin.Context, check *client.Check) { check.Attrs = map[string]string{"app": "sample"} }
	if a.usersKey {
		options.Key = from(keyHeader)
	}
	if a.fallback {
		options.Fallback = func(c *gin.Context, _ client.Outcome) { c.String(http.StatusOK, "NOT_SERVING") }
	}
	router := gin.New()
	router.Use(ginlimit.Middleware(a.headgate, options))
	for _, route := range []string{"/orders", "/orders/:id"} {
		router.GET(route, func(c *gin.Context) {
			a.work(c.Request.Context())
			c.String(cmp.Or(a.status, http.StatusOK), "SERVING")
		})
	}
	return router
}

func serveHTTP(t *testing.T, handler http.Handler) func(path string) visit {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Start()
	t.Cleanup(server.Close)
	return func(path string) visit {
		return func(ctx context.Context, headers ...string) answer {
			request := httptest.NewRequestWithContext(ctx, http.MethodGet, server.URL+path, nil)
			request.RequestURI, request.Close = "", true // on a reused connection, a GET that breaks off is sent again
			for i := 0; i < len(headers); i += 2 {
				request.Header.Add(headers[i], headers[i+1])
			}
			response, err := server.Client().Do(request)
			if err != nil {
				return answer{text: err.Error()}
			}
			defer response.Body.Close()
			text, _ := io.ReadAll(response.Body)
			return answer{response.StatusCode, response.Header, string(text)}
		}
	}
}

type healthService struct {
	health.UnimplementedHealthServer
	app app
}

var serving = &health.HealthCheckResponse{Status: health.HealthCheckResponse_SERVING}

func (s healthService) Check(ctx context.Context, _ *health.HealthCheckRequest) (*health.HealthCheckResponse, error) {
	s.app.work(ctx)
	return serving, s.app.failure()
}

func (s healthService) Watch(_ *health.HealthCheckRequest, stream health.Health_WatchServer) error {
	s.app.work(stream.Context())
	if err := s.app.failure(); err != nil {
		return err
	}
	return stream.Send(serving)
}

func (a app) failure() error {
	for code, httpStatus := range statusOfCode {
		if httpStatus == a.status {
			return status.Error(code, "failed")
		}
	}
	return nil
}

func (a app) grpc() *grpc.Server {
	from := func(name string) func(context.Context) string {
		return func(ctx context.Context) string { return cmp.Or(metadata.ValueFromIncomingContext(ctx, name)...) }
	}
	options := grpclimit.Options{User: from(userHeader), IP: from(ipHeader), TrustedProxies: a.trusted}
	options.Amend = func(_ context.Context, check *client.Check) { check.Attrs = map[string]string{"app": "sample"} }
	if a.usersKey {
		options.Key = from(keyHeader)
	}
	if a.fallback {
		options.Fallback = func(context.Context, client.Outcome) (any, error) {
			return &health.HealthCheckResponse{Status: health.HealthCheckResponse_NOT_SERVING}, nil
		}
	}
	server := grpc.NewServer(append(recovery(), grpclimit.ServerOptions(a.headgate, options)...)...)
	health.RegisterHealthServer(server, healthService{app: a})
	return server
}

// recovery does for gRPC what net/http does by itself.
func recovery() []grpc.ServerOption {
	survive := func(err *error) {
		if recover() != nil {
			*err = status.Error(codes.Unknown, "panic")
		}
	}
	return []grpc.ServerOption{
		grpc.UnaryInterceptor(func(ctx context.Context, request any, _ *grpc.UnaryServerInfo, next grpc.UnaryHandler) (_ any, err error) {
			defer survive(&err)
			return next(ctx, request)
		}),
		grpc.StreamInterceptor(func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, next grpc.StreamHandler) (err error) {
			defer survive(&err)
			return next(server, stream)
		}),
	}
}

type grpcCall func(context.Context, health.HealthClient, *metadata.MD) (*health.HealthCheckResponse, error)

func callUnary(ctx context.Context, c health.HealthClient, header *metadata.MD) (*health.HealthCheckResponse, error) {
	return c.Check(ctx, &health.HealthCheckRequest{}, grpc.Header(header))
}

func callStream(ctx context.Context, c health.HealthClient, header *metadata.MD) (*health.HealthCheckResponse, error) {
	stream, err := c.Watch(ctx, &health.HealthCheckRequest{})
	if err != nil {
		return nil, err
	}
	*header, _ = stream.Header()
	reply, err := stream.Recv()
	_, _ = stream.Recv() // the stream's end
	return reply, err
}

var statusOfCode = map[codes.Code]int{
	codes.OK: 200, codes.InvalidArgument: 400, codes.Unauthenticated: 401, codes.PermissionDenied: 403,
	codes.ResourceExhausted: 429, codes.Internal: 500, codes.Unavailable: 503,
}

func serveGRPC(t *testing.T, a app, call grpcCall) visit {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	server := a.grpc()
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	conn, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return func(ctx context.Context, headers ...string) answer {
		var md metadata.MD
		reply, err := call(metadata.AppendToOutgoingContext(ctx, headers...), health.NewHealthClient(conn), &md)
		header := http.Header{}
		for name, values := range md {
			header.Set(name, strings.Join(values, ","))
		}
		return answer{statusOfCode[status.Code(err)], header, cmp.Or(status.Convert(err).Message(), reply.GetStatus().String())}
	}
}
