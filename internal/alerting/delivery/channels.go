package delivery

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

const maxChannels = 100

// ChannelFields make or edit a channel.
type ChannelFields struct {
	// Required for a new channel.
	Name wire.Change[string] `json:"name" swaggertype:"string" example:"on-call"`
	// Required for a new channel, and fixed from then on.
	Type wire.Change[string] `json:"type" swaggertype:"string" enums:"webhook,slack,email"`
	// Where a webhook or Slack channel posts.
	URL wire.Change[string] `json:"url" swaggertype:"string" example:"https://example.com/hooks/headgate"`
	// The recipients of an email channel, at most 10.
	To wire.Change[[]string] `json:"to" swaggertype:"array,string"`
	// Also send it each statement that becomes final.
	Statements wire.Change[bool] `json:"statements" swaggertype:"boolean"`
} // @name ChannelFields

// Destination is what may be shown of where a channel sends.
type Destination struct {
	// A webhook's URL, with any login masked. A Slack URL is never shown.
	URL string   `json:"url,omitzero"`
	To  []string `json:"to,omitzero"`
} // @name ChannelDestination

// Channel is a way to reach a tenant.
type Channel struct {
	ID   string `json:"id" validate:"required"`
	Name string `json:"name" validate:"required"`
	Type string `json:"type" validate:"required" enums:"webhook,slack,email"`
	Destination
	// It is sent each statement that becomes final.
	Statements bool      `json:"statements,omitzero"`
	CreatedAt  time.Time `json:"created_at" validate:"required" format:"date-time"`
	// Why its notices do not arrive. Left out once one does, or the address is changed.
	Failing string `json:"failing,omitzero"`
	// As in the ETag header. It also changes with an address that is not shown.
	Tag string `json:"etag" validate:"required"`
} // @name Channel

// ETag changes with the name and the destination.
func (c Channel) ETag() string { return c.Tag }

// CreatedChannel is a channel with its secret, which is shown this once.
type CreatedChannel struct {
	Channel
	// What a webhook's receiver verifies signatures with.
	Secret string `json:"secret,omitzero"`
} // @name CreatedChannel

type channelRow struct {
	ID, TenantID, Name, Type, Failing string
	Target                            target `gorm:"serializer:json"`
	Statements                        bool
	CreatedAt                         time.Time
}

func (channelRow) TableName() string { return "channels" }

func (c *channelRow) tag() string { return wire.Tag(c.ID, c.Name, c.Target, c.Statements) }

func channelsOf(tx *gorm.DB, tenantID string) *gorm.DB {
	return database.OfTenant(tx, "channels", tenantID)
}

func findChannel(tx *gorm.DB, tenantID, id string) (*channelRow, error) {
	var row channelRow
	return &row, database.Found(channelsOf(tx, tenantID).Where("id = ?", id).Take(&row), "channel", id)
}

func (s *Service) view(row *channelRow) Channel {
	channel := Channel{ID: row.ID, Name: row.Name, Type: row.Type, CreatedAt: row.CreatedAt, Failing: row.Failing, Statements: row.Statements, Tag: row.tag()}
	if kind, known := s.kinds[row.Type]; known {
		channel.Destination = kind.show(row.Target)
	}
	return channel
}

func (s *Service) apply(row *channelRow, fields ChannelFields) (err error) {
	if row.Name, err = wire.Label("name", fields.Name.Onto(row.Name)); err != nil {
		return err
	}
	chosen := strings.ToLower(strings.TrimSpace(fields.Type.Onto(row.Type)))
	kind, known := s.kinds[chosen]
	switch {
	case !known:
		return fault.At("/type", "type must be one of %s", strings.Join(slices.Sorted(maps.Keys(s.kinds)), ", "))
	case row.Type != "" && row.Type != chosen:
		return fault.At("/type", "type cannot be changed; make a new channel")
	}
	row.Type, row.Statements = chosen, fields.Statements.Onto(row.Statements)
	return kind.configure(&row.Target, fields)
}

// CreateChannel makes a channel. It sends nothing.
func (s *Service) CreateChannel(ctx context.Context, tenantID string, fields ChannelFields) (CreatedChannel, error) {
	row := &channelRow{ID: secret.NewID("chn"), TenantID: tenantID, CreatedAt: s.now()}
	if err := s.apply(row, fields); err != nil {
		return CreatedChannel{}, err
	}
	return CreatedChannel{Channel: s.view(row), Secret: row.Target.Secret}, s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		var count int64
		if err := channelsOf(tx, tenantID).Count(&count).Error; err != nil {
			return err
		}
		if count >= maxChannels {
			return fault.New(fault.Conflict, "a tenant can have at most %d channels", maxChannels)
		}
		if err := tx.Create(row).Error; err != nil {
			return err
		}
		return audit.Record(tx, s.view(row))
	})
}

// Channels lists a tenant's channels.
func (s *Service) Channels(ctx context.Context, tenantID string, page wire.Page) (wire.List[Channel], error) {
	rows, err := database.ListNewest(ctx, s.env.DB, "channels", tenantID, page, func(c *channelRow) string { return c.ID })
	return wire.MapList(rows, s.view), err
}

// Channel reads one channel.
func (s *Service) Channel(ctx context.Context, tenantID, id string) (Channel, error) {
	row, err := s.readChannel(ctx, tenantID, id)
	if err != nil {
		return Channel{}, err
	}
	return s.view(row), nil
}

func (s *Service) readChannel(ctx context.Context, tenantID, id string) (*channelRow, error) {
	return database.Query(ctx, s.env.DB, func(db *gorm.DB) (*channelRow, error) { return findChannel(db, tenantID, id) })
}

// UpdateChannel edits a channel. What is still in the outbox goes to the new destination.
func (s *Service) UpdateChannel(ctx context.Context, asked wire.Edit, fields ChannelFields) (channel Channel, err error) {
	err = s.editChannel(ctx, asked, func(tx *gorm.DB, row *channelRow) error {
		before := wire.Tag(row.Target)
		if err := s.apply(row, fields); err != nil {
			return err
		}
		if wire.Tag(row.Target) != before {
			row.Failing = ""
		}
		channel = s.view(row)
		if err := channelsOf(tx, row.TenantID).Select("name", "target", "failing", "statements").Updates(row).Error; err != nil {
			return err
		}
		return audit.Record(tx, channel)
	})
	return channel, err
}

// DeleteChannel removes a channel with its deliveries, sent or not.
func (s *Service) DeleteChannel(ctx context.Context, asked wire.Edit) error {
	return s.editChannel(ctx, asked, func(tx *gorm.DB, row *channelRow) error {
		if err := audit.Record(tx, nil); err != nil {
			return err
		}
		return channelsOf(tx, row.TenantID).Where("id = ?", row.ID).Delete(nil).Error
	})
}

func (s *Service) editChannel(ctx context.Context, asked wire.Edit, work func(*gorm.DB, *channelRow) error) error {
	return s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		row, err := findChannel(tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}), asked.TenantID, asked.ID)
		if err = cmp.Or(err, asked.Admit("channel", row.tag())); err != nil {
			return err
		}
		return work(tx, row)
	})
}

// markFailing takes an empty reason for a channel that works.
func markFailing(tx *gorm.DB, channel *channelRow, reason string) error {
	if channel.Failing == reason {
		return nil
	}
	// A try that went to an earlier address says nothing about the present one.
	present, err := findChannel(tx, channel.TenantID, channel.ID)
	if fault.KindOf(err) == fault.NotFound || err == nil && wire.Tag(present.Target) != wire.Tag(channel.Target) {
		return nil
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
