package delivery

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const (
	retention      = 30 * 24 * time.Hour
	expiryInterval = 5 * time.Second
)

// Status is how far a delivery has come.
type Status string // @name DeliveryStatus

// The statuses. Only a pending delivery is tried again.
const (
	Pending   Status = "pending"
	Delivered Status = "delivered"
	Failed    Status = "failed"
)

// Delivery is one notice on its way over one channel.
type Delivery struct {
	// Also the webhook-id of every try.
	ID        string `json:"id" validate:"required"`
	ChannelID string `json:"channel" validate:"required"`
	// A channel gets the notices of one thread in order.
	Thread   string `json:"thread" validate:"required"`
	Type     string `json:"type" validate:"required" example:"alert.firing"`
	Status   Status `json:"status" validate:"required"`
	Attempts int    `json:"attempts" validate:"required"`
	// Why the latest failed try failed.
	LastError string    `json:"last_error,omitzero"`
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
	// The earliest time of the next try, while the delivery is pending.
	NextTryAt  *time.Time `json:"next_try_at,omitzero" format:"date-time"`
	FinishedAt *time.Time `json:"finished_at,omitzero" format:"date-time"`
} // @name Delivery

// Filter narrows the delivery log. Empty fields keep all.
type Filter struct {
	Channel, Thread string
	Status          Status
}

// Deliveries lists a tenant's deliveries.
func (s *Service) Deliveries(ctx context.Context, tenantID string, filter Filter, page wire.Page) (list wire.List[Delivery], err error) {
	if !slices.Contains([]Status{"", Pending, Delivered, Failed}, filter.Status) {
		return list, fault.New(fault.Invalid, "status must be pending, delivered or failed")
	}
	return database.List(ctx, s.env.DB, tenantID, page, database.NewestFirst(func(d *Delivery) string { return d.ID }), func(db *gorm.DB) *gorm.DB {
		return database.Matching(deliveriesOf(db, tenantID), map[string]string{"channel_id": filter.Channel, "thread": filter.Thread, "status": string(filter.Status)})
	})
}

func (s *Service) expire(ctx context.Context) error {
	return s.env.DB.DeleteAll(ctx, "deliveries", "id", gorm.Expr("finished_at < ?", s.now().Add(-retention)))
}
