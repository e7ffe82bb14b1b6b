package envoy

import (
	"strings"

	common "github.com/envoyproxy/go-control-plane/envoy/extensions/common/ratelimit/v3"
	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// maxDescriptors bounds the answer, which has a status for each.
const maxDescriptors = 64

// unitKey is the key of an entry whose value is a unit, such as tokens. Its descriptor's hits are an amount of that unit.
const unitKey = "headgate_unit"

// checkOf merges the descriptors into one check. Their limit is ignored: it would let a caller pick its own quota.
func checkOf(request *rls.RateLimitRequest, record bool) (*quota.Check, error) {
	switch count := len(request.Descriptors); {
	case request.Domain == "":
		return nil, fault.New(fault.Invalid, "domain is required")
	case count == 0 || count > maxDescriptors:
		return nil, fault.New(fault.Invalid, "descriptors has %d entries; it must have from 1 to %d", count, maxDescriptors)
	}
	// The protocol has no way to tell Envoy to wait, and holding the call would run into its timeout.
	check := &quota.Check{MaxWait: wire.Some[wire.Duration](0), Attrs: wire.Some(map[string]wire.Text{})}
	// The request's 0 means "not set", unlike a descriptor's.
	requestHits := wire.Count(max(request.HitsAddend, 1))
	if record {
		// The request was counted on its way in, and must not be again.
		requestHits = wire.Count(request.HitsAddend)
	}
	for _, descriptor := range request.Descriptors {
		if err := mergeHits(check, descriptor, requestHits); err != nil {
			return nil, err
		}
		for _, entry := range descriptor.Entries {
			if err := mergeEntry(check, entry.Key, entry.Value); err != nil {
				return nil, err
			}
		}
	}
	check.Cost = wire.Some(check.Cost.Or(requestHits))
	return check, nil
}

// mergeHits keeps the largest hits of any descriptor, because a check has one cost, and one amount of each unit.
// So a descriptor that asks for less, or for nothing, cannot lower what the others are charged.
func mergeHits(check *quota.Check, descriptor *common.RateLimitDescriptor, requestHits wire.Count) error {
	hits, err := hitsOf(descriptor, requestHits)
	if err != nil {
		return err
	}
	unit := unitOf(descriptor)
	if unit == "" {
		check.Cost = wire.Some(max(check.Cost.Value, hits))
		return nil
	}
	if !check.Units.Set {
		check.Units = wire.Some(map[string]wire.Optional[wire.Count]{})
	}
	check.Units.Value[unit] = wire.Some(max(check.Units.Value[unit].Value, hits))
	return nil
}

func hitsOf(descriptor *common.RateLimitDescriptor, requestHits wire.Count) (wire.Count, error) {
	switch own := descriptor.HitsAddend; {
	case descriptor.IsNegativeHits:
		return 0, fault.New(fault.Invalid, "is_negative_hits is not supported: a refund needs a reservation and /v1/settle")
	case own == nil:
		return requestHits, nil
	case own.Value > algorithm.MaxAmount:
		return 0, fault.New(fault.Invalid, "hits_addend must be from 0 to 10^12")
	default:
		return wire.Count(own.Value), nil
	}
}

func unitOf(descriptor *common.RateLimitDescriptor) string {
	for _, entry := range descriptor.Entries {
		if strings.EqualFold(entry.Key, unitKey) {
			return entry.Value
		}
	}
	return ""
}

func mergeEntry(check *quota.Check, key, value string) error {
	if value == "" {
		return nil
	}
	switch strings.ToLower(key) {
	case "":
		return fault.New(fault.Invalid, "a descriptor has an entry without a key")
	case unitKey, recordKey:
		return nil
	case "user":
		return merge(&check.User, key, value, strings.Clone)
	case "remote_address", "ip":
		return merge(&check.IP, key, value, cleanAddress)
	case "method":
		return merge(&check.Method, key, value, plan.ParseMethod)
	case "path", "endpoint":
		return merge(&check.Endpoint, key, value, cleanEndpoint)
	}
	attr := check.Attrs.Value[key]
	err := merge(&attr, key, value, strings.Clone)
	check.Attrs.Value[key] = attr
	return err
}

// merge fills an empty field. Two spellings of one value are no conflict.
func merge[T ~string](field *T, key, value string, clean func(string) string) error {
	if *field == "" {
		*field = T(value)
	} else if clean(string(*field)) != clean(value) {
		return conflict(key)
	}
	return nil
}

func cleanAddress(text string) string {
	address, _ := plan.ParseAddress(text)
	return address.String()
}

func cleanEndpoint(text string) string { return plan.ParseEndpoint(text).Cased() }

func conflict(key string) error {
	return fault.New(fault.Invalid, "the descriptors conflict on %q; they are merged into one check, which takes one value", wire.Excerpt(key))
}
