package node

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/usage/bans"
	"github.com/headgate-quota/headgate/internal/usage/decisionlog"
	"github.com/headgate-quota/headgate/internal/wire"
)

// DecisionLogSettings are embedded in Settings.
type DecisionLogSettings struct {
	SubjectRetention string `default:"24h" help:"How long end users' ids and addresses stay in the decision log, the most rejected subjects, preview recordings and incidents, such as 1h or 7d. 0 or off keeps none, and deletes what is there."`
}

func (s *DecisionLogSettings) subjectRetention() (time.Duration, error) {
	if strings.EqualFold(strings.TrimSpace(s.SubjectRetention), "off") {
		return 0, nil
	}
	parsed, err := wire.ParseDuration(s.SubjectRetention)
	retention := time.Duration(parsed)
	if err != nil || retention != 0 && retention < decisionlog.MinRetention {
		return 0, wrong("SUBJECT_RETENTION", fmt.Errorf("must be off, or a duration of at least 1m such as 24h or 7d, not %q", s.SubjectRetention))
	}
	return retention, nil
}

func (n *Node) openDecisionLog(context.Context) error {
	retention, err := n.config.subjectRetention()
	if err != nil {
		return err
	}
	s := &n.services
	s.DecisionLog = decisionlog.Open(n.loopEnv(), retention)
	n.listeners = append(n.listeners, s.DecisionLog)
	n.onClose(s.DecisionLog.Close)
	return nil
}

func (n *Node) openBans(context.Context) error {
	s := &n.services
	s.Bans = bans.Open(n.loopEnv(), s.Counters, s.DecisionLog.Retention())
	n.listeners = append(n.listeners, s.Bans)
	n.onClose(s.Bans.Close)
	return nil
}
