package alerting

import (
	"encoding/hex"
	"encoding/json"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// maxOpenBreakers bounds the breakers that one alert follows at a time.
const maxOpenBreakers = 1000

// openBreaker is a breaker that keeps an incident firing. Only an overflow incident has more than one.
type openBreaker struct {
	TenantID, AlertID, Counter, IncidentID string
	BreakerName
	// Claim is JSON, as in a ticket.
	Claim string
}

func (a *alertRow) rowOf(one *suspect, incidentID string) openBreaker {
	claim, _ := json.Marshal(one.claim) // always encodes
	return openBreaker{a.TenantID, a.ID, one.counter(), incidentID, one.BreakerName, string(claim)}
}

func suspectsOf(rows []openBreaker) (suspects []*suspect, err error) {
	for i := 0; i < len(rows) && err == nil; i++ {
		suspects = append(suspects, &suspect{BreakerName: rows[i].BreakerName})
		err = json.Unmarshal([]byte(rows[i].Claim), &suspects[i].claim)
	}
	return suspects, err
}

// storedBreaker is the column breaker of an incident.
type storedBreaker struct {
	BreakerName
	// Told are the channels that have had the firing notice, and so are owed the resolved one.
	Told []string `json:"told,omitempty"`
}

func (one *suspect) counter() string { return hex.EncodeToString(one.claim.Counter[:]) }

func (a *alertRow) openBreakers(tx *gorm.DB) *gorm.DB {
	return database.OfTenant(tx, "open_breakers", a.TenantID).Where("alert_id = ?", a.ID)
}

// firingBreakers has the condition of the index incidents_of_open_breakers.
func firingBreakers(incidents *gorm.DB) *gorm.DB {
	return incidents.Where("breaker IS NOT NULL AND ended_at IS NULL")
}

func (a *alertRow) firingIncidents(tx *gorm.DB) *gorm.DB {
	return firingBreakers(database.OfTenant(tx, "incidents", a.TenantID)).Where("alert_id = ?", a.ID)
}
