// Package grpclimit limits a gRPC server with Headgate:
//
//	server := grpc.NewServer(grpclimit.ServerOptions(headgate, grpclimit.Options{})...)
//
// A call is checked as a POST to its full method name, such as /shop.Orders/Create. A stream is
// checked once, when it opens, and holds its concurrency slots until it ends.
//
// Breakers hear of a panic, and of the codes Unknown, Internal, Unavailable, DataLoss and DeadlineExceeded,
// unless the caller has hung up or its own deadline has passed. A stream's latency is the time to its
// first message or header, and one to which the caller streams has none.
package grpclimit

import (
	"context"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/headgate-quota/headgate/client"
)

// Options are [client.Options] for gRPC. Each hook gets the call's context, which has its metadata
// and, through [grpc.Method], its method.
type Options struct {
	Key, User, IP  func(context.Context) string
	Amend          func(context.Context, *client.Check)
	TrustedProxies []netip.Prefix
	// Fallback answers a refused call, in place of [Refuse]. A stream is sent the reply, if any, and ends.
	Fallback func(context.Context, client.Outcome) (reply any, err error)
}

// ServerOptions install [Unary] and [Stream].
func ServerOptions(headgate *client.Client, o Options) []grpc.ServerOption {
	return []grpc.ServerOption{grpc.ChainUnaryInterceptor(Unary(headgate, o)), grpc.ChainStreamInterceptor(Stream(headgate, o))}
}

// Unary is [client.Middleware] for unary calls. The rate-limit headers become header metadata.
func Unary(headgate *client.Client, o Options) grpc.UnaryServerInterceptor {
	return func(ctx context.Context, request any, info *grpc.UnaryServerInfo, handler grpc.UnaryHandler) (any, error) {
		return o.serve(ctx, headgate, info.FullMethod, func(ctx context.Context, _ *client.Call) (any, error) { return handler(ctx, request) })
	}
}

// Stream is [Unary] for streams.
func Stream(headgate *client.Client, o Options) grpc.StreamServerInterceptor {
	return func(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
		reply, err := o.serve(stream.Context(), headgate, info.FullMethod, func(ctx context.Context, call *client.Call) (any, error) {
			if info.IsClientStream {
				call.Untimed()
			}
			return nil, handler(server, decidedStream{stream, ctx, call})
		})
		if err != nil || reply == nil {
			return err
		}
		return stream.SendMsg(reply)
	}
}

// decidedStream has a context for client.FromContext.
type decidedStream struct {
	grpc.ServerStream
	ctx  context.Context
	call *client.Call
}

func (s decidedStream) Context() context.Context { return s.ctx }

func (s decidedStream) SendHeader(md metadata.MD) error {
	conclude(s.ctx, s.call, nil)
	return s.ServerStream.SendHeader(md)
}

func (s decidedStream) SendMsg(message any) error {
	conclude(s.ctx, s.call, nil)
	return s.ServerStream.SendMsg(message)
}

var failures = []codes.Code{codes.Unknown, codes.Internal, codes.Unavailable, codes.DataLoss, codes.DeadlineExceeded}

// conclude takes the end of a deadline for a hang-up. The caller chooses it, and could otherwise open a breaker for all.
func conclude(ctx context.Context, call *client.Call, err error) {
	switch deadline, bounded := ctx.Deadline(); {
	case !call.Watched():
	case bounded && !time.Now().Before(deadline):
		call.Abandon()
	default:
		call.Answer(slices.Contains(failures, status.Code(err)))
	}
}

type handlerFunc func(context.Context, *client.Call) (any, error)

func (o Options) serve(ctx context.Context, headgate *client.Client, method string, handle handlerFunc) (reply any, err error) {
	gate := client.Gate[context.Context]{Client: headgate, Key: o.Key, User: o.User, IP: o.IP, Amend: o.Amend, TrustedProxies: o.TrustedProxies}
	arrival := client.Arrival{Method: http.MethodPost, Path: method, ForwardedFor: metadata.ValueFromIncomingContext(ctx, "x-forwarded-for")}
	if caller, ok := peer.FromContext(ctx); ok && caller.Addr != nil {
		arrival.Peer = caller.Addr.String()
	}
	gate.Serve(ctx, ctx, arrival, func(ctx context.Context, outcome client.Outcome, call *client.Call) {
		relay(ctx, &outcome.Decision)
		switch {
		case outcome.Status == http.StatusOK:
			reply, err = handle(ctx, call)
			conclude(ctx, call, err)
		case o.Fallback != nil:
			reply, err = o.Fallback(ctx, outcome)
		default:
			err = Refuse(outcome)
		}
	})
	return reply, err
}

func relay(ctx context.Context, decision *client.Decision) {
	md := metadata.MD{}
	for name, values := range decision.Header {
		md.Set(name, values...)
	}
	if decision.Position > 0 {
		md.Set("x-headgate-position", strconv.FormatInt(decision.Position, 10))
	}
	if decision.EstimatedWait > 0 {
		md.Set("x-headgate-estimated-wait-ms", strconv.FormatInt(decision.EstimatedWait.Milliseconds(), 10))
	}
	_ = grpc.SetHeader(ctx, md) // fails only if the caller has gone, or an earlier interceptor sent the headers
}

var codeOfStatus = map[int]codes.Code{
	http.StatusBadRequest:         codes.InvalidArgument,
	http.StatusUnauthorized:       codes.Unauthenticated,
	http.StatusForbidden:          codes.PermissionDenied,
	http.StatusConflict:           codes.Aborted,
	http.StatusTooManyRequests:    codes.ResourceExhausted,
	http.StatusServiceUnavailable: codes.Unavailable,
}

// Refuse returns the default error for a refused call.
func Refuse(outcome client.Outcome) error {
	if ended := status.FromContextError(outcome.Err); outcome.Err != nil && ended.Code() != codes.Unknown {
		return ended.Err()
	}
	code, ok := codeOfStatus[outcome.Status]
	if !ok {
		code = codes.Internal
	}
	return status.Error(code, outcome.Message)
}
