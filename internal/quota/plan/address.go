package plan

import (
	"net/netip"
	"strings"
)

// ParseAddress reduces the spellings of one address to one: with a port, in brackets, with a zone, or
// IPv4 mapped into IPv6. It reports false for anything else, such as a list.
func ParseAddress(text string) (netip.Addr, bool) {
	text = strings.TrimSpace(text)
	if len(text) > 2 && text[0] == '[' && text[len(text)-1] == ']' {
		text = text[1 : len(text)-1]
	}
	address, err := netip.ParseAddr(text)
	if err != nil {
		withPort, _ := netip.ParseAddrPort(text)
		address = withPort.Addr()
	}
	// A zone may be any text, so it would swallow the rest of a list.
	return address.WithZone("").Unmap(), address.IsValid() && !strings.ContainsAny(address.Zone(), ", \t\r\n")
}

// parseNetwork reads a CIDR, or an address as the network of itself alone.
func parseNetwork(text string) (netip.Prefix, bool) {
	if !strings.Contains(text, "/") {
		address, ok := ParseAddress(text)
		return netip.PrefixFrom(address, address.BitLen()), ok
	}
	network, err := netip.ParsePrefix(strings.TrimSpace(text))
	if mappedBits := network.Bits() - 96; network.Addr().Is4In6() && mappedBits >= 0 {
		network = netip.PrefixFrom(network.Addr().Unmap(), mappedBits)
	}
	return network.Masked(), err == nil
}

// networkText is the network of the given length around address, or empty if there is none.
func networkText(address netip.Addr, bits int) string {
	network, _ := address.Prefix(bits) // a length that the address lacks gives no network
	return prefixText(network)
}

func prefixText(network netip.Prefix) string {
	switch {
	case !network.IsValid():
		return ""
	case network.IsSingleIP():
		return network.Addr().String()
	}
	return network.String()
}
