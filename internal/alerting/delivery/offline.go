package delivery

import (
	"net/netip"

	"github.com/headgate-quota/headgate/internal/mail"
)

// Channel validates a new channel, and gives its name, type and recipients as they would be stored. It needs no server,
// so it does not know whether a server has mail, or which networks it may reach.
func (f ChannelFields) Channel() (Channel, error) {
	anywhere := []netip.Prefix{netip.PrefixFrom(netip.IPv4Unspecified(), 0), netip.PrefixFrom(netip.IPv6Unspecified(), 0)}
	s := &Service{kinds: newKinds(Config{Allowed: anywhere, Mailer: &mail.Mailer{}})}
	var row channelRow
	err := s.apply(&row, f)
	return Channel{Name: row.Name, Type: row.Type, Destination: Destination{To: row.Target.To}}, err
}
