package node

import (
	"context"
	"fmt"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/quota/catalog"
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

func (s *CeilingSettings) catalogCeilings() catalog.Ceilings {
	return catalog.Ceilings{Plans: s.TenantPlans, PlanBytes: s.TenantPlanBytes, HistoryBytes: s.TenantHistoryBytes, Keys: s.TenantKeys, TermsBytes: s.TenantTermsBytes}
}

func (n *Node) openCeilings(context.Context) error {
	s := &n.config.CeilingSettings
	for name, most := range map[string]int{
		"CHECKS_PER_SECOND": s.TenantChecksPerSecond, "COUNTERS": s.TenantCounters, "SIMULATIONS": s.TenantSimulations,
		"PLANS": s.TenantPlans, "PLAN_BYTES": s.TenantPlanBytes, "KEYS": s.TenantKeys, "TERMS_BYTES": s.TenantTermsBytes, "ALERTS": s.TenantAlerts,
		"HISTORY_BYTES": s.TenantHistoryBytes, "AUDIT_ENTRIES": s.TenantAuditEntries,
	} {
		if most < 1 {
			return wrong("TENANT_"+name, fmt.Errorf("must be at least 1, not %d", most))
		}
	}
	limits := ceiling.Limits{ChecksPerSecond: s.TenantChecksPerSecond, Counters: s.TenantCounters, Simulations: s.TenantSimulations}
	n.services.Ceilings = ceiling.NewGuard(limits, n.services.Now)
	n.onClose(n.services.Ceilings.Close)
	n.services.Audit = &audit.Log{DB: n.services.DB, Now: n.services.Now, Kept: func(string) int { return s.TenantAuditEntries }}
	return nil
}
