package catalog

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// A key's terms are what it brings to each of its checks: whether it is enabled, its attrs, its meta and its addresses.

const maxAllowedIPs = 100

func (k *Key) applyTerms(fields KeyFields) (err error) {
	if fields.Enabled.Given {
		k.Enabled = fields.Enabled.To.Or(true)
	}
	if k.Attrs, err = validAttrs(fields.Attrs.Onto(k.Attrs)); err != nil {
		return err
	}
	if k.Meta, err = CompactMeta(fields.Meta.Onto(k.Meta)); err != nil {
		return err
	}
	k.AllowedIPs, err = validNetworks(fields.AllowedIPs.Onto(k.AllowedIPs))
	return err
}

// termsBytes is the size of the terms as they are stored.
func (k *Key) termsBytes() int {
	return len(columnText(k.Attrs)) + len(k.Meta) + len(columnText(k.AllowedIPs))
}

// validAttrs leaves out those that are absent, as a check does.
func validAttrs(attrs map[string]wire.Text) (map[string]wire.Text, error) {
	if len(attrs) > plan.MaxAttrs {
		return nil, fault.At("/attrs", "attrs may have at most %d names", plan.MaxAttrs)
	}
	kept := map[string]wire.Text{}
	for _, name := range slices.Sorted(maps.Keys(attrs)) {
		switch value := attrs[name]; {
		case len(name) > plan.MaxValueSize || len(value) > plan.MaxValueSize:
			return nil, fault.At("/attrs", "attrs.%s: a name and a value must each be at most 1,024 bytes", wire.Excerpt(name))
		case value != "":
			kept[name] = value
		}
	}
	return kept, nil
}

// validNetworks gives each address or CIDR its one spelling.
func validNetworks(texts []string) (spelt []string, err error) {
	if len(texts) > maxAllowedIPs {
		return nil, fault.At("/allowed_ips", "allowed_ips may have at most %d entries", maxAllowedIPs)
	}
	for i, text := range texts {
		switch network := parseNetwork(text); {
		case !network.IsValid():
			return nil, fault.At(fmt.Sprintf("/allowed_ips/%d", i), "allowed_ips: %q is not an address or a CIDR", wire.Excerpt(text))
		case network.IsSingleIP():
			spelt = append(spelt, network.Addr().String())
		default:
			spelt = append(spelt, network.String())
		}
	}
	return spelt, nil
}

// parseNetwork reads an address or a CIDR as a plan's ip match does. Anything else gives a network that holds no address.
func parseNetwork(text string) netip.Prefix {
	if address, ok := plan.ParseAddress(text); ok && !strings.Contains(text, "/") {
		return netip.PrefixFrom(address, address.BitLen())
	}
	network, _ := netip.ParsePrefix(strings.TrimSpace(text))
	if mappedBits := network.Bits() - 96; network.Addr().Is4In6() && mappedBits >= 0 {
		network = netip.PrefixFrom(network.Addr().Unmap(), mappedBits)
	}
	return network.Masked()
}
