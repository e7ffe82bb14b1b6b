package plan

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/wire"
)

// Limits of a subject.
const (
	MaxValueSize = 1024
	// MaxLongValueSize is for a user and an attr's value, which past MaxValueSize get a short form.
	MaxLongValueSize = 8 << 10
	MaxEndpointSize  = 8 << 10
	MaxAttrs         = 32
)

// Subject is who and what a check is about, each part in its one spelling. An empty part is absent.
type Subject struct {
	// Owner comes from the key, never from the check.
	Owner    string
	User     string
	IP       netip.Addr
	Method   string
	Endpoint Endpoint
	Attrs    map[string]wire.Text
	// KeyAttrs are those of Attrs that the key sets. Not even a capture from the path takes their place.
	KeyAttrs map[string]wire.Text
	// foldedLong has the folded form of each value that was shortened, by its short form.
	foldedLong map[string]string
}

// ParseMethod gives a method its one spelling.
func ParseMethod(text string) string { return strings.ToUpper(strings.TrimSpace(text)) }

// field selects one value of a subject.
type field struct {
	kind fieldKind
	// name is an attr's.
	name string
	// number is a prefix length, or a segment's index.
	number int
}

type fieldKind uint8

// Stored counters depend on the order of the first five, by which `by` is sorted.
const (
	fieldUser fieldKind = iota
	fieldIP             // the address, or an IPv6 address's network
	fieldMethod
	fieldEndpoint // with {name} for captured segments
	fieldAttr
	fieldNetwork // the network of one length around the address
	fieldPath    // the endpoint itself
	fieldSegment
	fieldOwner
)

var fieldNames = []string{fieldUser: "user", fieldIP: "ip", fieldMethod: "method", fieldEndpoint: "endpoint"}

// String is the inverse of parseField.
func (f field) String() string {
	if f.kind == fieldAttr {
		return "attr." + f.name
	}
	return fieldNames[f.kind]
}

// folds reports whether a rule's fold applies to the field.
func (f field) folds() bool {
	return f.kind == fieldUser || f.kind == fieldAttr || f.kind == fieldSegment
}

func parseField(name string) (field, error) {
	if kind := slices.Index(fieldNames, name); kind >= 0 {
		return field{kind: fieldKind(kind)}, nil
	}
	if attr, ok := strings.CutPrefix(name, "attr."); ok && validLabel(attr) {
		return field{kind: fieldAttr, name: attr}, nil
	}
	return field{}, badValue(name, "must be user, ip, method, endpoint or attr.NAME")
}
