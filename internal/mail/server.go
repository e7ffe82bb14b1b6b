package mail

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/url"

	gomail "github.com/wneessen/go-mail"
)

var defaultPorts = map[string]string{"smtp": "587", "smtps": "465"}

// Server is an SMTP server and the way to reach it.
type Server struct {
	host, port  string
	login       *url.Userinfo
	implicitTLS bool
	startTLS    gomail.TLSPolicy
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
	if s.login != nil {
		password, _ := s.login.Password()
		options = append(options, gomail.WithUsername(s.login.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin, gomail.SMTPAuthCramMD5))
	}
	return gomail.NewClient(s.host, options...)
}
