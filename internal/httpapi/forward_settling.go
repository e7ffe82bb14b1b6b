package httpapi

import (
	"strconv"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// promiseToSettle reads either header by which a proxy says that it, or its app, will settle the ticket.
func promiseToSettle(check *quota.Check, name, value string) error {
	if value != "true" && value != "false" {
		return fault.New(fault.Invalid, "%s must be true or false, not %q", name, wire.Excerpt(value))
	}
	if value == "true" {
		check.Unreported = false
		check.Reserve.Value = check.Reserve.Value || name == reserveHeader
	}
	return nil
}

// setUnits reads a list such as "input=1200, output=400".
func setUnits(check *quota.Check, list string) error {
	units := map[string]wire.Optional[wire.Count]{}
	for pair := range strings.SplitSeq(list, ",") {
		name, digits, _ := strings.Cut(pair, "=")
		name = strings.TrimSpace(name)
		amount, err := strconv.ParseInt(strings.TrimSpace(digits), 10, 64)
		switch {
		case err != nil || name == "":
			return fault.New(fault.Invalid, "%s must be a list such as input=1200, output=400, but has %q", unitsHeader, wire.Excerpt(pair))
		case units[name].Set:
			return fault.New(fault.Invalid, "%s has %q twice", unitsHeader, wire.Excerpt(name))
		case len(units) == plan.MaxRules:
			return fault.New(fault.Invalid, "%s may have at most %d names", unitsHeader, plan.MaxRules)
		}
		units[name] = wire.Some(wire.Count(amount))
	}
	check.Units = wire.Some(units)
	return nil
}
