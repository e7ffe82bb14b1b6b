package client

import (
	"net/netip"
	"slices"
	"strings"
)

// clientAddress is the nearest hop that is not a trusted proxy. Whatever the end user wrote in
// X-Forwarded-For lies further left, and is never read.
func clientAddress(peer string, forwardedFor []string, trusted []netip.Prefix) (netip.Addr, error) {
	address := parseAddress(peer)
	if !address.IsValid() { // a Unix socket
		address = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	isProxy := func(network netip.Prefix) bool { return network.Contains(address) }
	for rest := strings.Join(forwardedFor, ","); rest != "" && slices.ContainsFunc(trusted, isProxy); {
		comma := strings.LastIndexByte(rest, ',')
		// Falling back to the proxy's own address could land on a plan's allow list.
		if address = parseAddress(rest[comma+1:]); !address.IsValid() {
			return address, invalid("X-Forwarded-For must be a list of IP addresses")
		}
		rest = rest[:max(comma, 0)]
	}
	return address, nil
}

func parseAddress(text string) netip.Addr {
	text = strings.TrimSpace(text)
	withPort, err := netip.ParseAddrPort(text)
	address := withPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(strings.Trim(text, "[]"))
	}
	return address.WithZone("").Unmap()
}
