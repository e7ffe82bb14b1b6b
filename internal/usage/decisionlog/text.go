package decisionlog

import (
	"net/netip"
	"strings"
)

const ellipsis = "…"

// storable gives text a form that both databases take, of at most limit bytes. What is cut short
// ends in an ellipsis.
func storable(text string, limit int) string {
	const replacement = "\uFFFD"
	text = strings.ReplaceAll(strings.ToValidUTF8(text, replacement), "\x00", replacement)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

func addressText(address netip.Addr) string {
	if !address.IsValid() {
		return ""
	}
	return address.String()
}
