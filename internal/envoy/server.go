// Package envoy serves Envoy's RateLimitService v3 over gRPC, with health checks and reflection.
package envoy

import (
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
)

const (
	// maxMessageSize has room for the largest subject that a check may have.
	maxMessageSize   = 128 << 10
	maxMetadataSize  = 64 << 10
	maxStreams       = 1024
	handshakeTimeout = 10 * time.Second
	// shortestPing replaces gRPC's five minutes, under which it drops a proxy that sends keepalives.
	shortestPing = time.Second
)

// Services is what calls are answered from.
type Services struct {
	Keys   *catalog.Cache
	Quota  *quota.Service
	Logger *slog.Logger
	Now    func() time.Time
	// TLS is nil for plain gRPC.
	TLS *tls.Config
}

// Server is the gRPC server.
type Server struct {
	grpc       *grpc.Server
	health     *health.Server
	endStreams context.CancelFunc
}

// NewServer returns a server that is yet to Serve.
func NewServer(services Services) *Server {
	running, endStreams := context.WithCancel(context.Background())
	s := &Server{health: health.NewServer(), endStreams: endStreams}
	transport := insecure.NewCredentials()
	if services.TLS != nil {
		transport = credentials.NewTLS(services.TLS)
	}
	s.grpc = grpc.NewServer(
		grpc.Creds(transport),
		grpc.MaxRecvMsgSize(maxMessageSize), grpc.MaxHeaderListSize(maxMetadataSize), grpc.MaxConcurrentStreams(maxStreams),
		grpc.ConnectionTimeout(handshakeTimeout), grpc.WaitForHandlers(true), grpc.StreamInterceptor(endingWith(running)),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: shortestPing, PermitWithoutStream: true}),
	)
	limits := &service{Services: services, failures: newFailures(services.Logger)}
	s.grpc.RegisterService(limits.description(), nil)
	s.health.SetServingStatus(rls.RateLimitService_ServiceDesc.ServiceName, grpc_health_v1.HealthCheckResponse_SERVING)
	grpc_health_v1.RegisterHealthServer(s.grpc, s.health)
	reflection.Register(s.grpc)
	return s
}

// Serve blocks until Shutdown, or until the listener fails.
func (s *Server) Serve(listener net.Listener) error { return s.grpc.Serve(listener) }

// Shutdown finishes the calls under way, and cuts off those that outlast ctx.
func (s *Server) Shutdown(ctx context.Context) {
	s.health.Shutdown()
	s.endStreams()
	defer context.AfterFunc(ctx, s.grpc.Stop)()
	s.grpc.GracefulStop()
}

// endingWith ends health watches when the server stops. They never end by themselves, and would hold it up.
func endingWith(running context.Context) grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
		ctx, cancel := context.WithCancel(stream.Context())
		defer cancel()
		defer context.AfterFunc(running, cancel)()
		return handle(server, boundStream{stream, ctx})
	}
}

type boundStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s boundStream) Context() context.Context { return s.ctx }
