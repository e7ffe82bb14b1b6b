package ceiling

import "strings"

// Name is a ceiling's setting, in lower case and without HEADGATE_TENANT_.
type Name string

// The first three hold on each node apart. Counters takes in tickets and idempotency records too.
const (
	ChecksPerSecond Name = "checks_per_second"
	Counters        Name = "counters"
	Simulations     Name = "simulations"
	Plans           Name = "plans"
	PlanBytes       Name = "plan_bytes"
	HistoryBytes    Name = "history_bytes"
	Keys            Name = "keys"
	TermsBytes      Name = "terms_bytes"
	Alerts          Name = "alerts"
	AuditEntries    Name = "audit_entries"
)

// Setting is the variable that gives every tenant this ceiling, without HEADGATE_.
func (n Name) Setting() string { return "TENANT_" + strings.ToUpper(string(n)) }

// Amounts has a number for some ceilings: the most that is allowed, or what is in use.
type Amounts map[Name]int
