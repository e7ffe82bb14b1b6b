package node

import (
	"context"
	"errors"
	"net/url"
	"strings"

	"github.com/headgate-quota/headgate/internal/alerting"
)

// AlertingSettings are embedded in Settings.
type AlertingSettings struct {
	PublicURL string `placeholder:"https://…" help:"Where people reach this service, for the links that it sends. Default: the listen address."`
}

func (n *Node) openAlerting(ctx context.Context) (err error) {
	if err := validatePublicURL(n.config.PublicURL); err != nil {
		return wrong("PUBLIC_URL", err)
	}
	s := &n.services
	s.Alerts, err = alerting.Open(ctx, alerting.Config{
		Env: n.loopEnv(), Counters: s.Counters, Catalog: s.Catalog, Usage: s.Usage, DecisionLog: s.DecisionLog, Delivery: s.Delivery,
		Ceilings: s.Ceilings, PublicURL: n.PublicURL(),
	})
	if err != nil {
		return err
	}
	n.onClose(s.Alerts.Close)
	n.listeners, n.onSignUp = append(n.listeners, s.Alerts.Listeners()...), s.Alerts.CreateDefault
	return nil
}

func validatePublicURL(text string) error {
	if text = strings.TrimSpace(text); text == "" {
		return nil
	}
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" ||
		parsed.User != nil || strings.ContainsAny(text, "?#") {
		return errors.New("must be a URL such as https://headgate.example.com, with no user, query or fragment")
	}
	return nil
}

// PublicURL starts every link that the node sends to people. It has no final slash.
func (n *Node) PublicURL() string {
	if chosen := strings.TrimSpace(n.config.PublicURL); chosen != "" {
		return strings.TrimRight(chosen, "/")
	}
	return LocalURL(n.config.Listen)
}
