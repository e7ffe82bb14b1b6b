package delivery

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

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
	CreatedAt time.Time `json:"created_at" validate:"required" format:"date-time"`
} // @name Channel

// CreatedChannel is a channel with its secret, which is shown this once.
type CreatedChannel struct {
	Channel
	// What a webhook's receiver verifies signatures with.
	Secret string `json:"secret,omitzero"`
} // @name CreatedChannel

type channelRow struct {
	ID, TenantID, Name, Type string
	Target                   target `gorm:"serializer:json"`
	CreatedAt                time.Time
}

func (channelRow) TableName() string { return "channels" }

func channelsOf(tx *gorm.DB, tenantID string) *gorm.DB {
	return database.OfTenant(tx, "channels", tenantID)
}

func findChannel(tx *gorm.DB, tenantID, id string) (*channelRow, error) {
	var row channelRow
	return &row, database.Found(channelsOf(tx, tenantID).Where("id = ?", id).Take(&row), "channel", id)
}

func (s *Service) view(row *channelRow) Channel {
	channel := Channel{ID: row.ID, Name: row.Name, Type: row.Type, CreatedAt: row.CreatedAt}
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
	row.Type = chosen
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
		return tx.Create(row).Error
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
func (s *Service) UpdateChannel(ctx context.Context, tenantID, id string, fields ChannelFields) (channel Channel, err error) {
	err = s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		row, err := findChannel(tx.Clauses(clause.Locking{Strength: "NO KEY UPDATE"}), tenantID, id)
		if err != nil {
			return err
		}
		if err := s.apply(row, fields); err != nil {
			return err
		}
		channel = s.view(row)
		return channelsOf(tx, tenantID).Select("name", "target").Updates(row).Error
	})
	return channel, err
}

// DeleteChannel removes a channel with its deliveries, sent or not.
func (s *Service) DeleteChannel(ctx context.Context, tenantID, id string) error {
	return s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		return database.Found(channelsOf(tx, tenantID).Where("id = ?", id).Delete(nil), "channel", id)
	})
}

// ChannelIDs lists a tenant's channels, in the caller's transaction.
func ChannelIDs(tx *gorm.DB, tenantID string) (ids []string, err error) {
	err = channelsOf(tx, tenantID).Order("id").Pluck("id", &ids).Error
	return ids, err
}

// ChannelIDsByTenant is ChannelIDs for many tenants in one statement.
func ChannelIDsByTenant(tx *gorm.DB, tenantIDs []string) (map[string][]string, error) {
	byTenant := map[string][]string{}
	var tenantID, id string
	channels := tx.Table("channels").Where(database.AnyOf(tx, "tenant_id", tenantIDs)).Select("tenant_id, id").Order("id")
	return byTenant, database.EachRow(channels, []any{&tenantID, &id}, func() error {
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

// TestResult is how a test notice fared.
type TestResult struct {
	Delivered bool `json:"delivered" validate:"required"`
	// Why it was not delivered.
	Error string `json:"error,omitzero"`
} // @name ChannelTestResult

// TestChannel sends a notice at once, past the outbox. A send that fails is a result, not an error.
func (s *Service) TestChannel(ctx context.Context, tenantID, id string) (TestResult, error) {
	row, err := s.readChannel(ctx, tenantID, id)
	if err != nil {
		return TestResult{}, err
	}
	test := candidate{TenantID: tenantID, ChannelID: id}
	if !s.testers.take(test) {
		return TestResult{}, fault.New(fault.Overloaded, "a node runs one test of a channel at a time, and %d in all; try again in a moment", maxWorkers)
	}
	defer s.testers.release(test)
	failure := s.send(ctx, row, secret.NewID(deliveryPrefix), &Notice{
		Type: "channel.test", At: s.now(), Data: map[string]string{"channel": row.Name},
		Title: "Test of the channel " + row.Name, Lines: []string{"Headgate's alerts will arrive here."},
	})
	if failure != nil {
		return TestResult{Error: failure.reason}, nil // the failure is what the caller asked for
	}
	return TestResult{Delivered: true}, nil
}
