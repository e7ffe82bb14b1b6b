package envoy

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/secret"
)

type service struct {
	Services
	failures *failures
}

// description is the generated one with a handler of ours. The generated handler fails a call that it cannot decode
// before the service sees it, so nothing would be logged.
func (s *service) description() *grpc.ServiceDesc {
	description := rls.RateLimitService_ServiceDesc
	description.Methods = []grpc.MethodDesc{{MethodName: "ShouldRateLimit", Handler: s.shouldRateLimit}}
	return &description
}

// shouldRateLimit gives every rejection as an answer, because by default Envoy passes a request whose call failed.
//
//nolint:revive // gRPC fixes the order of the parameters
func (s *service) shouldRateLimit(_ any, ctx context.Context, receive func(any) error, _ grpc.UnaryServerInterceptor) (response any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			err = s.failures.report(ctx, err)
		}
	}()
	request, err := decodeRequest(receive)
	if err != nil {
		return nil, err
	}
	return s.decide(ctx, request)
}

func (s *service) decide(ctx context.Context, request *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
	caller, err := s.authenticate(ctx)
	if err != nil {
		return nil, err
	}
	decision, err := s.charge(ctx, caller, request)
	if err != nil {
		return nil, err
	}
	return responseOf(decision, len(request.Descriptors), s.Now()), nil
}

func (s *service) charge(ctx context.Context, caller catalog.Caller, request *rls.RateLimitRequest) (*quota.Decision, error) {
	record, err := isRecord(request)
	if err != nil {
		return nil, err
	}
	check, err := checkOf(request, record)
	switch {
	case err != nil:
		return nil, err
	case record:
		return s.record(ctx, caller, check)
	}
	// Envoy never says how a request went, but the app may: it gets the ticket.
	check.Unreported = !slices.Contains(metadata.ValueFromIncomingContext(ctx, "x-headgate-settles"), "true")
	return s.Quota.Check(ctx, caller, check)
}

// authenticate can hold the key to one tenant. A proxy that passes on its clients' keys needs that, or anyone who can
// sign up here could issue themselves one.
func (s *service) authenticate(ctx context.Context) (catalog.Caller, error) {
	tenants := metadata.ValueFromIncomingContext(ctx, "x-headgate-tenant")
	key, err := apiKey(ctx, cmp.Or(tenants...))
	if err != nil {
		return catalog.Caller{}, err
	}
	caller, err := s.Keys.AuthenticateWithImports(ctx, cmp.Or(tenants...), key, s.Now())
	if err != nil {
		return catalog.Caller{}, err
	}
	for _, tenantID := range tenants {
		if tenantID != caller.TenantID {
			return catalog.Caller{}, fault.New(fault.Unauthenticated, "the API key is not of the tenant that x-headgate-tenant names")
		}
	}
	return caller, nil
}

func apiKey(ctx context.Context, tenantID string) (string, error) {
	keys := metadata.ValueFromIncomingContext(ctx, "x-headgate-key")
	for _, value := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		if scheme, key, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
			keys = append(keys, strings.TrimSpace(key))
		}
	}
	if len(slices.Compact(keys)) > 1 {
		return "", fault.New(fault.Unauthenticated, "the metadata has more than one API key")
	}
	if key := cmp.Or(keys...); secret.APIKey.Fits(key) || catalog.MayBeImported(tenantID, key) {
		return key, nil
	}
	return "", fault.New(fault.Unauthenticated, "send an API key (hgk_…) in the metadata, as authorization: Bearer or as x-headgate-key. "+
		"An imported key needs x-headgate-tenant, and has at most 1,024 bytes")
}
