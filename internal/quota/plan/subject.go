package plan

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/wire"
)

// Limits of a subject.
const (
	MaxValueSize    = 1024
	MaxEndpointSize = 8 << 10
	MaxAttrs        = 32
)

// Subject is who and what a check is about, each part in its one spelling. An empty part is absent.
type Subject struct {
	User     string
	IP       netip.Addr
	Method   string
	Endpoint Endpoint
	Attrs    map[string]wire.Text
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
)

var fieldNames = []string{fieldUser: "user", fieldIP: "ip", fieldMethod: "method", fieldEndpoint: "endpoint"}

// String is the inverse of parseField.
func (f field) String() string {
	if f.kind == fieldAttr {
		return "attr." + f.name
	}
	return fieldNames[f.kind]
}

func parseField(name string) (field, error) {
	if kind := slices.Index(fieldNames, name); kind >= 0 {
		return field{kind: fieldKind(kind)}, nil
	}
	if attr, ok := strings.CutPrefix(name, "attr."); ok && validLabel.MatchString(attr) {
		return field{kind: fieldAttr, name: attr}, nil
	}
	return field{}, badValue(name, "must be user, ip, method, endpoint or attr.NAME")
}

// binding is a subject as one rule sees it: with the attrs that its patterns captured.
type binding struct {
	*Subject
	// patterns have matched, the last one first. At most three can: those of a rule's count, its
	// match, and an override or an exception.
	patterns [3]*pattern
}

func (b binding) with(p *pattern) binding {
	return binding{b.Subject, [...]*pattern{p, b.patterns[0], b.patterns[1]}}
}

// value is empty if the subject lacks the field.
func (b binding) value(f field) string {
	switch f.kind {
	case fieldUser:
		return b.User
	case fieldIP:
		if b.IP.Is4() {
			return b.IP.String()
		}
		return networkText(b.IP, f.number)
	case fieldMethod:
		return b.Method
	case fieldEndpoint:
		return b.patterns[0].generalise(b.Endpoint)
	case fieldNetwork:
		return networkText(b.IP, f.number)
	case fieldPath:
		return b.Endpoint.key
	case fieldSegment:
		return b.Endpoint.segment(f.number)
	default:
		return b.attr(f.name)
	}
}

func (b binding) attr(name string) string {
	for _, p := range b.patterns {
		if index, ok := p.capture(name); ok {
			return b.Endpoint.segment(index)
		}
	}
	return string(b.Attrs[name])
}
