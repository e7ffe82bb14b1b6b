package httpapi

import (
	"errors"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// In the spelling that net/http gives them.
const (
	ownPrefix     = "X-Headgate-"
	attrPrefix    = ownPrefix + "Attr-"
	keyHeader     = ownPrefix + "Key"
	tenantHeader  = ownPrefix + "Tenant"
	userHeader    = ownPrefix + "User"
	costHeader    = ownPrefix + "Cost"
	unitsHeader   = ownPrefix + "Units"
	settlesHeader = ownPrefix + "Settles"
	reserveHeader = ownPrefix + "Reserve"
	methodHeader  = "X-Forwarded-Method"
	uriHeader     = "X-Forwarded-Uri"
	addressHeader = "X-Forwarded-For"
)

var headersOutsideCheck = []string{keyHeader, tenantHeader, maxWaitHeader, allowOriginHeader, onlyHeader}

// forwardedCheck reads the check that a proxy has put in headers.
func forwardedCheck(header http.Header, p *plan.Plan) (*quota.Check, error) {
	address, err := lastAddress(header)
	if err != nil {
		return nil, err
	}
	check := &quota.Check{IP: address, Unreported: true}
	for name := range header {
		if name != methodHeader && name != uriHeader && !strings.HasPrefix(name, ownPrefix) {
			continue
		}
		value, err := soleValue(header, name)
		if err == nil {
			err = setField(check, name, value, p)
		}
		if err != nil {
			return nil, err
		}
	}
	return check, nil
}

func setField(check *quota.Check, name, value string, p *plan.Plan) error {
	attr, isAttr := strings.CutPrefix(name, attrPrefix)
	switch {
	case value == "" || slices.Contains(headersOutsideCheck, name):
	case name == uriHeader:
		check.Endpoint = value
	case !utf8.ValidString(value):
		return fault.New(fault.Invalid, "%s must be UTF-8", wire.Excerpt(name))
	case name == methodHeader:
		check.Method = value
	case name == userHeader:
		check.User = wire.Identifier(value)
	case name == costHeader:
		if wire.Decode([]byte(value), &check.Cost) != nil || !check.Cost.Set {
			return fault.New(fault.Invalid, "%s must be a whole number, not %q", name, wire.Excerpt(value))
		}
	case name == unitsHeader:
		return setUnits(check, value)
	case name == settlesHeader, name == reserveHeader:
		return promiseToSettle(check, name, value)
	case isAttr && attr != "":
		setAttr(check, p.AttrSpellings(attr), value)
	default:
		// A misspelt header must not switch a limit off.
		return fault.New(fault.Invalid, "%s is unknown; after %s comes Key, Tenant, User, Cost, Units, Attr-NAME, Settles, Reserve, "+
			"Max-Wait, Allow-Origin or Only", wire.Excerpt(name), ownPrefix)
	}
	return nil
}

func setAttr(check *quota.Check, names []string, value string) {
	if !check.Attrs.Set {
		check.Attrs = wire.Some(map[string]wire.Text{})
	}
	for _, name := range names {
		check.Attrs.Value[name] = wire.Text(value)
	}
}

// soleValue refuses to choose between values, since one of them may be the end client's.
func soleValue(header http.Header, name string) (string, error) {
	if slices.ContainsFunc(header[name], func(value string) bool { return value != header[name][0] }) {
		return "", fault.New(fault.Invalid, "%s came more than once, with different values; the proxy must replace the client's", wire.Excerpt(name))
	}
	return header.Get(name), nil
}

// lastAddress is the one that the nearest proxy saw. The end client can write all those before it.
func lastAddress(header http.Header) (string, error) {
	list := strings.Join(header[addressHeader], ",")
	last := strings.TrimSpace(list[strings.LastIndexByte(list, ',')+1:])
	if last == "" && list != "" {
		return "", fault.New(fault.Invalid, "%s must end with an address", addressHeader)
	}
	// This is what nginx calls a client on a unix socket, which has no address.
	if strings.HasPrefix(last, "unix:") {
		return "", nil
	}
	return last, nil
}

var headerOfField = map[string]string{
	"/user": userHeader, "/ip": addressHeader, "/method": methodHeader, "/endpoint": uriHeader, "/cost": costHeader,
	"/units": unitsHeader, "/attrs": attrPrefix + "NAME",
}

// nameHeader restates a failure of a check's field as one of the header that it came from.
func nameHeader(err error) error {
	if failure, ok := errors.AsType[*fault.Error](err); ok && headerOfField[failure.Pointer] != "" {
		return fault.New(failure.Kind, "%s: %s", headerOfField[failure.Pointer], failure.Detail)
	}
	return err
}
