package operator

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/ceiling"
	"github.com/headgate-quota/headgate/internal/database"
)

// Room is a tenant's ceilings, and its use of each. Both are by the names of the HEADGATE_TENANT_ settings, in lower case.
type Room struct {
	Ceilings ceiling.Amounts `json:"ceilings" validate:"required" swaggertype:"object,integer"`
	// The use of checks_per_second, counters and simulations is that of the node that answers.
	Use ceiling.Amounts `json:"use" validate:"required" swaggertype:"object,integer"`
	// The ceilings that the operator has set for this tenant. The others follow the settings.
	Own []ceiling.Name `json:"own_ceilings" validate:"required" swaggertype:"array,string"`
} // @name Room

// RoomOf is for the tenant itself.
func (s *Service) RoomOf(ctx context.Context, tenantID string) (room Room, err error) {
	err = s.DB.Report(ctx, tenantID, func(db *gorm.DB) error {
		row, err := findTenant(db, tenantID)
		if err == nil {
			room, err = s.room(db, &row)
		}
		return err
	})
	return room, err
}

func (s *Service) room(db *gorm.DB, row *tenantRow) (Room, error) {
	use, err := s.Catalog.Use(db, row.ID)
	maps.Copy(use, s.Ceilings.Tenant(row.ID).UseOfNode())
	for name, table := range map[ceiling.Name]string{ceiling.Alerts: "alerts", ceiling.AuditEntries: "audit_entries"} {
		var rows int64
		err = cmp.Or(err, database.OfTenant(db, table, row.ID).Count(&rows).Error)
		use[name] = int(rows)
	}
	own := slices.AppendSeq([]ceiling.Name{}, maps.Keys(row.Ceilings))
	slices.Sort(own)
	return Room{Ceilings: s.Ceilings.With(row.Ceilings), Use: use, Own: own}, err
}
