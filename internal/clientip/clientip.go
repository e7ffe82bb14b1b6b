// Package clientip says which addresses count as one client.
package clientip

import "net/netip"

// SubscriberBits is the length of the IPv6 network that one subscriber is usually given, and so can hop around in at will.
const SubscriberBits = 64

var (
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
	translated = netip.MustParsePrefix("::ffff:0:0:0/96")
	compatible = netip.MustParsePrefix("::/96")
	teredo     = netip.MustParsePrefix("2001::/32")
	sixToFour  = netip.MustParsePrefix("2002::/16")
	// Each operator chooses where in this range the IPv4 address goes, so only the whole address tells clients apart.
	localNAT64 = netip.MustParsePrefix("64:ff9b:1::/48")
)

// Network is an IPv4 address alone, or an IPv6 address's network of the given length. Where IPv6 only
// carries an IPv4 client, that length says nothing: one /64 of NAT64 holds the whole internet, and one
// client of 6to4 has 65,536 of them. Such an address counts as the IPv4 one.
func Network(address netip.Addr, ipv6Bits int) netip.Prefix {
	if client := IPv4Within(address); client.IsValid() {
		address = client
	}
	if address.Is4() || localNAT64.Contains(address) {
		return netip.PrefixFrom(address, address.BitLen())
	}
	network, _ := address.Prefix(ipv6Bits) // a length out of range gives no network
	return network
}

// IPv4Within returns the IPv4 client that an IPv6 address stands for, if it does. It leaves out ISATAP,
// whose mark is in the last 64 bits, where any subscriber can write what they like.
func IPv4Within(address netip.Addr) netip.Addr {
	if !address.Is6() {
		return netip.Addr{}
	}
	b := address.As16()
	switch {
	case nat64.Contains(address), translated.Contains(address), compatible.Contains(address) && b[12] != 0: // not ::1
		return netip.AddrFrom4([4]byte(b[12:]))
	case teredo.Contains(address):
		return netip.AddrFrom4([4]byte{^b[12], ^b[13], ^b[14], ^b[15]})
	case sixToFour.Contains(address):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return netip.Addr{}
}
