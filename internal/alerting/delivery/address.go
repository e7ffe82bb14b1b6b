package delivery

import (
	"errors"
	"net/netip"
	"slices"
)

var errNotPublic = errors.New("the address is not public; the operator can allow its network in HEADGATE_WEBHOOK_ALLOW")

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// notPublic follows IANA's special-purpose registries. Of IPv6 it lists only what lies in globalIPv6.
var notPublic = []netip.Prefix{
	netip.MustParsePrefix("0.0.0.0/8"),       // this network
	netip.MustParsePrefix("10.0.0.0/8"),      // private
	netip.MustParsePrefix("100.64.0.0/10"),   // carrier-grade NAT
	netip.MustParsePrefix("127.0.0.0/8"),     // loopback
	netip.MustParsePrefix("169.254.0.0/16"),  // link-local
	netip.MustParsePrefix("172.16.0.0/12"),   // private
	netip.MustParsePrefix("192.0.0.0/24"),    // protocol assignments
	netip.MustParsePrefix("192.0.2.0/24"),    // documentation
	netip.MustParsePrefix("192.88.99.0/24"),  // 6to4 relays
	netip.MustParsePrefix("192.168.0.0/16"),  // private
	netip.MustParsePrefix("198.18.0.0/15"),   // benchmarking
	netip.MustParsePrefix("198.51.100.0/24"), // documentation
	netip.MustParsePrefix("203.0.113.0/24"),  // documentation
	netip.MustParsePrefix("224.0.0.0/4"),     // multicast
	netip.MustParsePrefix("240.0.0.0/4"),     // reserved, and broadcast
	netip.MustParsePrefix("2001::/23"),       // protocol assignments, Teredo among them
	netip.MustParsePrefix("2001:db8::/32"),   // documentation
	netip.MustParsePrefix("2002::/16"),       // 6to4
	netip.MustParsePrefix("3fff::/20"),       // documentation
}

// mayReach reports whether a channel may connect to an address: a public one, or one that is allowed.
func mayReach(address netip.Addr, allowed []netip.Prefix) bool {
	// No prefix contains an address that is mapped or has a zone.
	address = address.WithZone("").Unmap()
	switch {
	case within(allowed, address):
		return true
	case nat64.Contains(address):
		return mayReach(netip.AddrFrom4([4]byte(address.AsSlice()[12:])), allowed)
	}
	return (address.Is4() || globalIPv6.Contains(address)) && !within(notPublic, address)
}

func within(networks []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(address) })
}
