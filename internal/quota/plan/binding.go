package plan

import "github.com/headgate-quota/headgate/internal/clientip"

const methodGet, methodHead = "GET", "HEAD"

// binding is a subject as one rule sees it: with one reading of its path, the aliases that the rule
// accepts, and the attrs that its patterns captured.
type binding struct {
	*Subject
	// reading is nil for a path that has only one.
	reading *spelling
	// patterns have matched, the last one first. At most three can: those of a rule's count, its
	// match, and an override or an exception.
	patterns [3]*pattern
	memo     *memo
	clock    *clock
	aliases  aliases
	// asWritten says that a pattern must also fit the path's own case, dots and slashes.
	asWritten bool
	// headApart keeps HEAD's own name in a counter, even where it fits a match as GET.
	headApart bool
}

// aliases are the second spellings under which a subject's values also fit a match.
type aliases uint8

const (
	// Most servers answer HEAD by running the handler of GET.
	headAsGet aliases = 1 << iota
	embeddedIPv4
	foldedText
)

// bind gives the subject its first reading, and every alias that does not depend on the rule.
func bind(subject *Subject) binding {
	b := binding{Subject: subject}
	if subject.Endpoint.readings != nil {
		b.reading = &subject.Endpoint.readings[0]
	}
	if subject.Method == methodHead {
		b.aliases |= headAsGet
	}
	if subject.IP.Is6() && clientip.IPv4Within(subject.IP).IsValid() {
		b.aliases |= embeddedIPv4
	}
	return b
}

// inAnyReading reports whether fits holds for some reading of the path.
func (b binding) inAnyReading(fits func(binding) bool) bool {
	for i := range b.Endpoint.readings {
		if b.reading = &b.Endpoint.readings[i]; fits(b) {
			return true
		}
	}
	return b.reading == nil && fits(b)
}

func (b *binding) path() *spelling {
	if b.reading != nil {
		return b.reading
	}
	return &b.Endpoint.spelling
}

// value is empty if the subject lacks the field.
func (b *binding) value(f field) string {
	switch f.kind {
	case fieldUser:
		return b.User
	case fieldOwner:
		return b.Owner
	case fieldIP:
		if b.IP.Is4() {
			return b.IP.String()
		}
		return prefixText(clientip.Network(b.IP, f.number))
	case fieldMethod:
		return b.Method
	case fieldEndpoint:
		return b.patterns[0].generalise(b.path())
	case fieldNetwork:
		return b.memo.network(b.IP, f.number)
	case fieldPath:
		return b.path().key
	case fieldSegment:
		return b.memo.segment(b.path(), f.number)
	default:
		return b.attr(f.name)
	}
}

func (b *binding) has(f field) bool {
	switch f.kind {
	case fieldIP:
		return b.IP.IsValid()
	case fieldEndpoint:
		return b.Endpoint.key != ""
	}
	return b.value(f) != ""
}

// alias is the field's second spelling, or empty if it has none.
func (b *binding) alias(f field) string {
	switch {
	case b.aliases&headAsGet != 0 && f.kind == fieldMethod:
		return methodGet
	case b.aliases&embeddedIPv4 != 0 && f.kind == fieldNetwork:
		return b.memo.network(clientip.IPv4Within(b.IP), f.number)
	case b.aliases&foldedText != 0 && f.folds():
		return b.folded(b.value(f))
	}
	return ""
}

// counted is the value that names a counter: the alias if there is one, so that all spellings share it.
func (b *binding) counted(f field) string {
	if b.aliases != 0 && (!b.headApart || f.kind != fieldMethod) {
		if alias := b.alias(f); alias != "" {
			return alias
		}
	}
	return b.value(f)
}

func (b *binding) attr(name string) string {
	for _, p := range b.patterns {
		if index, ok := p.capture(name); ok && b.KeyAttrs[name] == "" {
			return b.memo.segment(b.path(), index)
		}
	}
	return string(b.Attrs[name])
}
