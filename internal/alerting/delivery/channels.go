package delivery

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const maxChannels = 100

// Destination is what may be shown of where a channel sends.
type Destination struct {
	// A webhook's URL, with any login masked. No other type shows its URL.
	URL string   `json:"url,omitzero"`
	To  []string `json:"to,omitzero"`
	// The fields that have a value which is never shown.
	Hidden []string `json:"hidden,omitzero" enums:"url,secret,routing_key"`
} // @name ChannelDestination

// Channel is a way to reach a tenant.
type Channel struct {
	ID   string `json:"id" validate:"required"`
	Name string `json:"name" validate:"required"`
	Type string `json:"type" validate:"required" enums:"webhook,slack,discord,dingtalk,feishu,wecom,pagerduty,email"`
	Destination
	// The recipients that get nothing until they confirm.
	Pending []PendingRecipient `json:"pending,omitzero"`
	// It is sent each statement that becomes final.
	Statements bool      `json:"statements,omitzero"`
	CreatedAt  time.Time `json:"created_at" validate:"required" format:"date-time"`
	// Why its notices do not arrive. Left out once one does, or the address is changed.
	Failing string `json:"failing,omitzero"`
	// As in the ETag header. It also changes with an address that is not shown.
	Tag string `json:"etag" validate:"required"`
	// What is valid but probably not what was meant.
	Warnings []wire.Warning `json:"warnings,omitzero"`
} // @name Channel

// ETag changes with the name and the destination.
func (c Channel) ETag() string { return c.Tag }

// CreatedChannel is a channel with its secret, which is shown this once.
type CreatedChannel struct {
	Channel
	// What a webhook's receiver verifies signatures with. Left out if the request gave one.
	Secret string `json:"secret,omitzero"`
} // @name CreatedChannel

type channelRow struct {
	ID, TenantID, Name, Type, Failing string
	// Stored is Target as JSON, encrypted if the database is.
	Stored     string `gorm:"column:target"`
	Target     target `gorm:"-"`
	unreadable bool
	Statements bool
	CreatedAt  time.Time
}

func (channelRow) TableName() string { return "channels" }

func (c *channelRow) tag() string { return wire.Tag(c.ID, c.Name, c.Target, c.Statements) }

// lockChannel is the first row lock of every transaction about a channel or its deliveries, so that none can deadlock.
var lockChannel = clause.Locking{Strength: "NO KEY UPDATE"}

func channelsOf(tx *gorm.DB, tenantID string) *gorm.DB {
	return database.OfTenant(tx, "channels", tenantID)
}

// findChannel leaves the target encrypted.
func findChannel(tx *gorm.DB, tenantID, id string) (*channelRow, error) {
	var row channelRow
	return &row, database.Found(channelsOf(tx, tenantID).Where("id = ?", id).Take(&row), "channel", id)
}

// loadChannel is findChannel with the target.
func (s *Service) loadChannel(tx *gorm.DB, tenantID, id string, locks ...clause.Expression) (*channelRow, error) {
	row, err := findChannel(tx.Clauses(locks...), tenantID, id)
	if err != nil {
		return nil, err
	}
	return row, s.decrypt(tx, row)
}

func (s *Service) view(row *channelRow, recipients *roster) Channel {
	channel := Channel{
		ID: row.ID, Name: row.Name, Type: row.Type, CreatedAt: row.CreatedAt, Failing: row.Failing, Statements: row.Statements, Tag: row.tag(),
		Pending: recipients.pending(row), Warnings: warningsOf(row.Type, row.Target).Warnings,
	}
	if kind, known := s.kinds[row.Type]; row.unreadable {
		channel.Failing = errUnreadable.Detail
	} else if known {
		channel.Destination = kind.show(row.Target)
	}
	return channel
}

func (s *Service) viewOne(tx *gorm.DB, row *channelRow) (Channel, error) {
	recipients, err := loadRoster(tx, row.TenantID, row)
	return s.view(row, recipients), err
}

// Channels lists a tenant's channels.
func (s *Service) Channels(ctx context.Context, tenantID string, page wire.Page) (wire.List[Channel], error) {
	rows, err := database.ListNewest(ctx, s.env.DB, "channels", tenantID, page, func(c *channelRow) string { return c.ID })
	if err != nil {
		return wire.List[Channel]{}, err
	}
	all := make([]*channelRow, len(rows.Items))
	for i := range all {
		all[i] = &rows.Items[i]
	}
	recipients, err := database.Query(ctx, s.env.DB, func(db *gorm.DB) (*roster, error) {
		if err := s.decrypt(db, all...); err != nil {
			return nil, err
		}
		return loadRoster(db, tenantID, all...)
	})
	if err != nil {
		return wire.List[Channel]{}, err
	}
	return wire.MapList(rows, func(row *channelRow) Channel { return s.view(row, recipients) }), nil
}

// Channel reads one channel.
func (s *Service) Channel(ctx context.Context, tenantID, id string) (Channel, error) {
	return database.Query(ctx, s.env.DB, func(db *gorm.DB) (Channel, error) {
		row, err := s.loadChannel(db, tenantID, id)
		if err != nil {
			return Channel{}, err
		}
		return s.viewOne(db, row)
	})
}

// readChannel is for callers that need the target.
func (s *Service) readChannel(ctx context.Context, tenantID, id string) (*channelRow, error) {
	row, err := database.Query(ctx, s.env.DB, func(db *gorm.DB) (*channelRow, error) { return s.loadChannel(db, tenantID, id) })
	if err == nil && row.unreadable {
		err = errUnreadable
	}
	return row, err
}

// markFailing takes an empty reason for a channel that works.
func (s *Service) markFailing(tx *gorm.DB, channel *channelRow, reason string) error {
	if channel.Failing == reason {
		return nil
	}
	// A try that went to an earlier address says nothing about the present one.
	present, err := findChannel(tx, channel.TenantID, channel.ID)
	if fault.KindOf(err) == fault.NotFound {
		return nil
	}
	if present.decrypt(s.keyring); err != nil || present.unreadable || !present.Target.equal(channel.Target) {
		return err
	}
	return channelsOf(tx, channel.TenantID).Where("id = ?", channel.ID).Update("failing", reason).Error
}

// ChannelIDs lists a tenant's channels, in the caller's transaction.
func ChannelIDs(tx *gorm.DB, tenantID string) (ids []string, err error) {
	err = channelsOf(tx, tenantID).Order("id").Pluck("id", &ids).Error
	return ids, err
}

// ChannelIDsByTenant is ChannelIDs for many tenants in one statement.
func ChannelIDsByTenant(tx *gorm.DB, tenantIDs []string) (map[string][]string, error) {
	return channelIDsAmong(tx.Table("channels").Where(database.AnyOf(tx, "tenant_id", tenantIDs)))
}

// StatementChannels is ChannelIDsByTenant for the channels that ask for statements.
func StatementChannels(tx *gorm.DB, tenantIDs []string) (map[string][]string, error) {
	return channelIDsAmong(tx.Table("channels").Where(database.AnyOf(tx, "tenant_id", tenantIDs)).Where("statements"))
}

func channelIDsAmong(channels *gorm.DB) (map[string][]string, error) {
	byTenant := map[string][]string{}
	var tenantID, id string
	return byTenant, database.EachRow(channels.Select("tenant_id, id").Order("id"), []any{&tenantID, &id}, func() error {
		byTenant[tenantID] = append(byTenant[tenantID], id)
		return nil
	})
}

// RequireChannels is an Invalid fault at /channels if an id is not one of the tenant's channels.
func (s *Service) RequireChannels(tx *gorm.DB, tenantID string, channelIDs []string) error {
	existing, err := ChannelIDs(tx, tenantID)
	if err != nil {
		return err
	}
	for _, id := range channelIDs {
		if !slices.Contains(existing, id) {
			return fault.At("/channels", "channels: the channel %q does not exist", wire.Excerpt(id))
		}
	}
	return nil
}
