package delivery

import (
	"net/netip"

	"github.com/headgate-quota/headgate/internal/mail"
)

// Channel gives the channel that the fields would make. It needs no server and sends nothing, so it does not know
// whether a server has mail, or which networks it may reach.
func (f ChannelFields) Channel() (Channel, error) {
	anywhere := []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)}
	s := &Service{kinds: newKinds(Config{Allowed: anywhere, Mailer: &mail.Mailer{}})}
	var row channelRow
	err := s.apply(&row, f)
	return s.view(&row), err
}
