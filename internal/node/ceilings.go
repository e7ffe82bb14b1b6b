package node

import (
	"context"
	"fmt"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/ceiling"
)

// CeilingSettings are embedded in Settings.
type CeilingSettings struct {
	TenantChecksPerSecond int `default:"1000000" help:"Most checks a second of one tenant, on each node."`
	TenantCounters        int `default:"10000000" help:"Most live counters and tickets that one tenant makes through each node. Each takes about 200 bytes."`
	TenantSimulations     int `default:"8" help:"Most simulations and previews of one tenant at once, on each node."`
	TenantPlans           int `default:"1000" help:"Most plans of one tenant."`
	TenantPlanBytes       int `default:"16777216" help:"Most bytes of JSON in all of one tenant's plans, their history aside."`
	TenantHistoryBytes    int `default:"268435456" help:"Bytes of earlier versions of plans that are kept for one tenant. The oldest go first."`
	TenantKeys            int `default:"250000" help:"Most API keys of one tenant. It may have as many owners with terms, and as many revoked keys are kept."`
	TenantTermsBytes      int `default:"67108864" help:"Most bytes of JSON in the terms of one tenant's owners that have keys."`
	TenantAlerts          int `default:"100" help:"Most alerts of one tenant."`
	TenantAuditEntries    int `default:"1000000" help:"Entries of the audit log that are kept for one tenant. The oldest go first."`
}

func (s *CeilingSettings) defaultCeilings() ceiling.Amounts {
	return ceiling.Amounts{
		ceiling.ChecksPerSecond: s.TenantChecksPerSecond, ceiling.Counters: s.TenantCounters, ceiling.Simulations: s.TenantSimulations,
		ceiling.Plans: s.TenantPlans, ceiling.PlanBytes: s.TenantPlanBytes, ceiling.HistoryBytes: s.TenantHistoryBytes,
		ceiling.Keys: s.TenantKeys, ceiling.TermsBytes: s.TenantTermsBytes, ceiling.Alerts: s.TenantAlerts, ceiling.AuditEntries: s.TenantAuditEntries,
	}
}

func (n *Node) openCeilings(context.Context) error {
	defaults := n.config.defaultCeilings()
	for name, most := range defaults {
		if most < 1 {
			return wrong(name.Setting(), fmt.Errorf("must be at least 1, not %d", most))
		}
	}
	s := &n.services
	s.Ceilings = ceiling.NewGuard(defaults, s.Now)
	n.onClose(s.Ceilings.Close)
	s.Audit = &audit.Log{DB: s.DB, Now: s.Now, Ceilings: s.Ceilings}
	return nil
}
