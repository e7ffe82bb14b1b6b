package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"

	gomail "github.com/wneessen/go-mail"
)

var defaultPorts = map[string]string{"smtp": "587", "smtps": "465"}

// validEHLOName fits a host name, or an address in brackets.
var validEHLOName = regexp.MustCompile(`^([A-Za-z0-9][A-Za-z0-9._-]{0,254}|\[(IPv6:)?[0-9A-Fa-f:.]+\])$`)

// Server is an SMTP server and the way to reach it.
type Server struct {
	host, port  string
	login       *url.Userinfo
	implicitTLS bool
	startTLS    gomail.TLSPolicy
	// ehloName is empty for this machine's host name.
	ehloName string
}

// ParseServer reads smtp://user:password@host:port, or smtps:// for TLS from the first byte.
// Its errors never quote the URL.
func ParseServer(text string) (Server, error) {
	address, err := url.Parse(text)
	if err != nil || defaultPorts[address.Scheme] == "" || address.Hostname() == "" || len(address.Path) > 1 {
		return Server{}, errors.New("not a URL of the form smtp://user:password@host:587 or smtps://user:password@host:465")
	}
	server := Server{
		host: address.Hostname(), port: cmp.Or(address.Port(), defaultPorts[address.Scheme]),
		login: address.User, implicitTLS: address.Scheme == "smtps", startTLS: gomail.TLSOpportunistic,
	}
	switch {
	case address.RawQuery != "" && (address.RawQuery != "tls=none" || server.implicitTLS):
		return Server{}, errors.New("the only option is ?tls=none, with smtp://")
	case address.RawQuery != "" || server.implicitTLS:
		server.startTLS = gomail.NoTLS
	case server.login != nil:
		server.startTLS = gomail.TLSMandatory
	}
	return server, nil
}

// WithEHLOName sets the name by which we introduce ourselves to the server. Empty means this machine's host name.
func (s Server) WithEHLOName(name string) (Server, error) {
	if name != "" && !validEHLOName.MatchString(name) {
		return Server{}, fmt.Errorf("must be a host name such as headgate.example.com, or an address in brackets, not %q", name)
	}
	s.ehloName = name
	return s, nil
}

// client makes a client whose connection ends with session, which the library's own would outlive.
func (s Server) client(session context.Context) (*gomail.Client, error) {
	dial := new(net.Dialer).DialContext
	if s.implicitTLS {
		dial = new(tls.Dialer).DialContext
	}
	options := []gomail.Option{
		gomail.WithTLSPolicy(s.startTLS),
		gomail.WithDialContextFunc(func(ctx context.Context, network, _ string) (net.Conn, error) {
			conn, err := dial(ctx, network, net.JoinHostPort(s.host, s.port))
			if err == nil {
				context.AfterFunc(session, func() { _ = conn.Close() })
			}
			return conn, err
		}),
	}
	if s.ehloName != "" {
		options = append(options, gomail.WithHELO(s.ehloName))
	}
	if s.login != nil {
		password, _ := s.login.Password()
		options = append(options, gomail.WithUsername(s.login.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(s.loginMechanisms()...))
	}
	return gomail.NewClient(s.host, options...)
}

// loginMechanisms are in order of preference. The library sends a password without TLS only by its NoEnc mechanisms,
// so those are for the operator who has asked for tls=none.
func (s Server) loginMechanisms() []gomail.SMTPAuthType {
	if s.startTLS == gomail.NoTLS && !s.implicitTLS {
		return []gomail.SMTPAuthType{gomail.SMTPAuthPlainNoEnc, gomail.SMTPAuthLoginNoEnc, gomail.SMTPAuthCramMD5}
	}
	return []gomail.SMTPAuthType{gomail.SMTPAuthPlain, gomail.SMTPAuthLogin, gomail.SMTPAuthCramMD5}
}
