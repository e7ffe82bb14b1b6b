package envoy

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc/metadata"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
)

type service struct {
	rls.UnimplementedRateLimitServiceServer
	Services
	failures *failures
}

// ShouldRateLimit gives every rejection as an answer, because by default Envoy passes a request whose call failed.
func (s *service) ShouldRateLimit(ctx context.Context, request *rls.RateLimitRequest) (response *rls.RateLimitResponse, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
		if err != nil {
			err = s.failures.report(ctx, err)
		}
	}()
	return s.decide(ctx, request)
}

func (s *service) decide(ctx context.Context, request *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
	key, err := apiKey(ctx)
	if err != nil {
		return nil, err
	}
	caller, err := s.Keys.Authenticate(ctx, key, s.Now())
	if err != nil {
		return nil, err
	}
	check, err := checkOf(request)
	if err != nil {
		return nil, err
	}
	decision, err := s.Quota.Check(ctx, caller, check)
	if err != nil {
		return nil, err
	}
	return responseOf(decision, len(request.Descriptors), s.Now()), nil
}

func apiKey(ctx context.Context) (string, error) {
	keys := metadata.ValueFromIncomingContext(ctx, "x-headgate-key")
	for _, value := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		if scheme, key, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Bearer") {
			keys = append(keys, strings.TrimSpace(key))
		}
	}
	if len(slices.Compact(keys)) > 1 {
		return "", fault.New(fault.Unauthenticated, "the metadata has more than one API key")
	}
	if key := cmp.Or(keys...); secret.APIKey.Fits(key) {
		return key, nil
	}
	return "", fault.New(fault.Unauthenticated, "send an API key (hgk_…) in the metadata, as authorization: Bearer or as x-headgate-key")
}
