package plan

import (
	"net/netip"
	"strings"
)

// A check gets a memo if its plan can take more steps than this, or its path has more bytes.
const memoThreshold = 256

// memo keeps one check from working out the same text at every step. A nil memo keeps nothing.
type memo struct {
	segments map[*spelling][]string
	folded   map[string]string
	networks map[netip.Prefix]string
}

func (p *Plan) bind(subject *Subject, at *clock) binding {
	b := bind(subject)
	b.clock = at
	if p.steps > memoThreshold || len(subject.Endpoint.written) > memoThreshold {
		b.memo = &memo{segments: map[*spelling][]string{}, folded: map[string]string{}, networks: map[netip.Prefix]string{}}
	}
	return b
}

func (m *memo) segment(path *spelling, index int) string {
	if m == nil {
		return path.segment(index)
	}
	segments := m.segments[path]
	if segments == nil {
		segments = strings.Split(strings.TrimPrefix(path.cased, "/"), "/")
		for i := range segments {
			segments[i] = unescape(segments[i])
		}
		m.segments[path] = segments
	}
	if index >= len(segments) {
		return ""
	}
	return segments[index]
}

func (m *memo) fold(value string) string {
	if m == nil {
		return fold(value)
	}
	folded, known := m.folded[value]
	if !known {
		folded = fold(value)
		m.folded[value] = folded
	}
	return folded
}

func (m *memo) network(address netip.Addr, bits int) string {
	if m == nil {
		return networkText(address, bits)
	}
	key := netip.PrefixFrom(address, bits)
	text, known := m.networks[key]
	if !known {
		text = networkText(address, bits)
		m.networks[key] = text
	}
	return text
}
