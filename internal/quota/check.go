package quota

import (
	"cmp"
	"maps"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// maxAttrsSize is for gateways, whose checks have no body to bound them.
const maxAttrsSize = 32 << 10

// Check asks whether one request may go ahead. Every field is optional; null and "" mean absent.
type Check struct {
	// A string or an integer; 42 is "42".
	User wire.Identifier `json:"user" swaggertype:"string" example:"42"`
	// One address, in any spelling.
	IP     string `json:"ip" example:"203.0.113.7"`
	Method string `json:"method" example:"POST"`
	// A path, a URL or a plain name.
	Endpoint string `json:"endpoint" example:"/orders"`
	// Names to strings, numbers or booleans.
	Attrs wire.Optional[map[string]wire.Text] `json:"attrs" swaggertype:"object,string"`
	Amounts
	// Lowers the rules' own max_wait.
	MaxWait wire.Optional[wire.Duration] `json:"max_wait" swaggertype:"string"`
	// Decide, but charge and count nothing.
	DryRun wire.Optional[bool] `json:"dry_run" swaggertype:"boolean"`
	// Ask for a ticket, to correct the amounts later.
	Reserve wire.Optional[bool] `json:"reserve" swaggertype:"boolean"`
	// For 60 s, the same check with this key gets the same answer and is not charged again.
	IdempotencyKey wire.Identifier `json:"idempotency_key" swaggertype:"string"`
	// EveryRule is for reading and resetting counters. See plan.Request.
	EveryRule bool `json:"-"`
	// Unreported is for gateways that never settle. See plan.Request.
	Unreported bool `json:"-"`
	// FromClient asks for repeat_for_ms and leasable, which a gateway has no use for.
	FromClient bool `json:"-"`
	// record is set by Service.Record.
	record bool
} // @name Check

// Amounts are what a check is charged.
type Amounts struct {
	// In a check the default is 1, and 0 is decided as 1 but charges nothing.
	Cost wire.Optional[wire.Count] `json:"cost" swaggertype:"integer" format:"int64"`
	// Amounts for the rules that have a unit, such as {"tokens": 1200}.
	Units wire.Optional[map[string]wire.Optional[wire.Count]] `json:"units" swaggertype:"object,integer"`
} // @name Amounts

// request is a validated Check.
type request struct {
	plan.Request
	dryRun, reserve, record bool
	fromClient              bool
	idempotencyKey          string
}

func (c *Check) parse(r *request, key *catalog.Account) (err error) {
	r.dryRun, r.reserve, r.idempotencyKey = c.DryRun.Value, c.Reserve.Value, string(c.IdempotencyKey)
	r.Cost, r.EveryRule, r.Unreported, r.record = int64(c.Cost.Or(1)), c.EveryRule, c.Unreported, c.record
	r.fromClient = c.FromClient
	r.MaxWait = wire.Optional[time.Duration]{Value: time.Duration(c.MaxWait.Value), Set: c.MaxWait.Set}
	if r.MaxWait.Value < 0 {
		return fault.At("/max_wait", "max_wait must not be negative")
	}
	if r.Units, err = c.validUnits(); err != nil {
		return err
	}
	return cmp.Or(validateSize("idempotency_key", r.idempotencyKey), c.parseSubject(&r.Subject, key))
}

func (c *Check) parseSubject(subject *plan.Subject, key *catalog.Account) error {
	if len(c.Endpoint) > plan.MaxEndpointSize {
		return fault.At("/endpoint", "endpoint must be at most 8 KiB")
	}
	if len(c.User) > plan.MaxLongValueSize {
		return fault.At("/user", "user must be at most 8 KiB")
	}
	err := cmp.Or(validateSize("ip", c.IP), validateSize("method", c.Method), c.validateAttrs())
	if err != nil {
		return err
	}
	*subject = plan.Subject{
		Owner: key.Owner, User: string(c.User), Method: plan.ParseMethod(c.Method), Endpoint: plan.ParseEndpoint(c.Endpoint), Attrs: c.Attrs.Value,
	}
	if len(key.Attrs) > 0 {
		subject.Attrs = make(map[string]wire.Text, len(c.Attrs.Value)+len(key.Attrs))
		maps.Copy(subject.Attrs, c.Attrs.Value)
		maps.Copy(subject.Attrs, key.Attrs)
		subject.KeyAttrs = key.Attrs
	}
	subject.ShortenLongValues()
	if strings.TrimSpace(c.IP) == "" {
		return nil
	}
	var ok bool
	if subject.IP, ok = plan.ParseAddress(c.IP); !ok {
		return fault.At("/ip", "ip must be one IPv4 or IPv6 address, not %q", wire.Excerpt(c.IP))
	}
	return nil
}

func (c *Check) validateAttrs() error {
	if len(c.Attrs.Value) > plan.MaxAttrs {
		return fault.At("/attrs", "attrs may have at most %d names", plan.MaxAttrs)
	}
	size := 0
	for name, value := range c.Attrs.Value {
		if len(name) > plan.MaxValueSize || len(value) > plan.MaxLongValueSize {
			return fault.At("/attrs", "attrs.%s: a name must be at most 1,024 bytes, and a value 8 KiB", wire.Excerpt(name))
		}
		if size += len(value); size > maxAttrsSize {
			return fault.At("/attrs", "the values of attrs must be at most 32 KiB together")
		}
		if value == "" {
			delete(c.Attrs.Value, name)
		}
	}
	return nil
}

func validateSize(field, value string) error {
	if len(value) > plan.MaxValueSize {
		return fault.At("/"+field, "%s must be at most 1,024 bytes", field)
	}
	return nil
}

// validUnits validates the cost too, and leaves out the units that are absent.
func (a *Amounts) validUnits() (map[string]int64, error) {
	inRange := func(amount wire.Count) bool { return amount >= 0 && amount <= algorithm.MaxAmount }
	switch {
	case !inRange(a.Cost.Value):
		return nil, fault.At("/cost", "cost must be from 0 to 10^12")
	case len(a.Units.Value) == 0:
		return nil, nil
	case len(a.Units.Value) > plan.MaxRules:
		return nil, fault.At("/units", "units may have at most %d names", plan.MaxRules)
	}
	units := make(map[string]int64, len(a.Units.Value))
	for name, amount := range a.Units.Value {
		if !inRange(amount.Value) {
			return nil, fault.At("/units", "units.%s must be from 0 to 10^12", wire.Excerpt(name))
		}
		if amount.Set {
			units[name] = int64(amount.Value)
		}
	}
	return units, nil
}
