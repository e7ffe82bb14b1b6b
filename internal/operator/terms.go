package operator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
	"github.com/headgate-quota/headgate/internal/wire"
)

// mostOfAnything is far past any use, and keeps sums of ceilings from overflowing.
const mostOfAnything = 1_000_000_000_000

// Ceilings are by the names of the HEADGATE_TENANT_ settings, in lower case. Null restores the setting's value.
type Ceilings map[ceiling.Name]wire.Optional[wire.Count]

// Change edits a tenant's terms. What it leaves out stays.
type Change struct {
	// While it is true, the tenant's checks get a 403 with the reason disabled, and its members can only read.
	Suspended wire.Optional[bool] `json:"suspended" swaggertype:"boolean"`
	// What the members of a suspended tenant are told, in up to 200 characters.
	SuspensionReason wire.Change[string] `json:"suspension_reason" swaggertype:"string" extensions:"x-nullable"`
	// Such as {"plans": 5}. Null for one, or for all, restores the setting's value.
	Ceilings wire.Change[Ceilings] `json:"ceilings" swaggertype:"object,integer" extensions:"x-nullable"`
} // @name TenantChange

// Change sets a tenant's terms, and tells its audit log.
func (s *Service) Change(ctx context.Context, tenantID string, change Change) (Tenant, error) {
	if err := s.validate(change.Ceilings.To.Value); err != nil {
		return Tenant{}, err
	}
	err := s.Catalog.EditTenantTerms(ctx, tenantID, func(tx *gorm.DB, terms *catalog.TenantTerms) (err error) {
		before := *terms
		if *terms, err = change.onto(before); err != nil {
			return err
		}
		return s.record(tx, tenantID, before, *terms)
	})
	if err != nil {
		return Tenant{}, err
	}
	return s.Tenant(ctx, tenantID)
}

func (s *Service) validate(ceilings Ceilings) error {
	known := s.Ceilings.With(nil)
	for _, name := range slices.Sorted(maps.Keys(ceilings)) {
		if _, exists := known[name]; !exists {
			return fault.At("/ceilings", "ceilings: there is no ceiling %q; the names are %v", wire.Excerpt(string(name)), slices.Sorted(maps.Keys(known)))
		}
		if most := ceilings[name]; most.Set && (most.Value < 1 || most.Value > mostOfAnything) {
			return fault.At("/ceilings/"+string(name), "ceilings.%s must be from 1 to 1e12, or null for the server's default", name)
		}
	}
	return nil
}

func (c *Change) onto(terms catalog.TenantTerms) (_ catalog.TenantTerms, err error) {
	terms.Suspended = c.Suspended.Or(terms.Suspended)
	reason := strings.TrimSpace(c.SuspensionReason.Onto(terms.SuspensionReason))
	switch {
	case terms.Suspended && reason != "":
		terms.SuspensionReason, err = wire.Label("suspension_reason", reason)
	case c.SuspensionReason.Given && reason != "":
		err = fault.At("/suspension_reason", `suspension_reason is for a suspended tenant; send "suspended": true with it`)
	default:
		terms.SuspensionReason = ""
	}
	if c.Ceilings.Given && !c.Ceilings.To.Set {
		terms.Ceilings = nil
	}
	terms.Ceilings = c.Ceilings.To.Value.onto(terms.Ceilings)
	return terms, err
}

func (c Ceilings) onto(present ceiling.Amounts) ceiling.Amounts {
	own := ceiling.Amounts{}
	maps.Copy(own, present)
	for name, most := range c {
		if own[name] = int(most.Value); !most.Set {
			delete(own, name)
		}
	}
	return own
}

// record writes an entry for each kind of change, and none if nothing has changed.
func (s *Service) record(tx *gorm.DB, tenantID string, before, after catalog.TenantTerms) (err error) {
	write := func(action string, details map[string]string) {
		maps.DeleteFunc(details, func(_, value string) bool { return value == "" })
		err = cmp.Or(err, s.Audit.Write(tx, audit.Entry{TenantID: tenantID, Actor: actor, Action: action, Target: tenantID, Details: details}))
	}
	switch {
	case before.Suspended && !after.Suspended:
		write("tenant.resumed", nil)
	case before.Suspended != after.Suspended || before.SuspensionReason != after.SuspensionReason:
		write("tenant.suspended", map[string]string{"reason": after.SuspensionReason})
	}
	changed := map[string]string{}
	for name, most := range s.Ceilings.With(after.Ceilings) {
		if before.Ceilings[name] != after.Ceilings[name] {
			changed[string(name)] = strconv.Itoa(most)
		}
	}
	if len(changed) > 0 {
		write("tenant.ceilings_changed", changed)
	}
	return err
}
