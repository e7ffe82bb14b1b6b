package delivery

import (
	"context"
	"maps"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/encryption"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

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

// CreateChannel makes a channel. It sends nothing but the links by which recipients of mail confirm.
func (s *Service) CreateChannel(ctx context.Context, tenantID string, fields ChannelFields) (created CreatedChannel, err error) {
	row := &channelRow{ID: secret.NewID("chn"), TenantID: tenantID, CreatedAt: s.now()}
	if err := s.apply(row, fields); err != nil {
		return created, err
	}
	var added []string
	err = s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := s.insertChannel(tx, row); err != nil {
			return err
		}
		created.Channel, added, err = s.finishSave(tx, row, nil)
		return err
	})
	if err != nil {
		return created, err
	}
	if created.Channel = s.askAdded(ctx, row, created.Channel, added); !isFilled(fields.Secret) {
		created.Secret = row.Target.Secret
	}
	return created, nil
}

func (s *Service) insertChannel(tx *gorm.DB, row *channelRow) error {
	key, err := s.keyring.HoldKey(tx)
	if err != nil {
		return err
	}
	var count int64
	if err := channelsOf(tx, row.TenantID).Count(&count).Error; err != nil {
		return err
	}
	if count >= maxChannels {
		return fault.New(fault.Conflict, "a tenant can have at most %d channels", maxChannels)
	}
	row.encrypt(key)
	return tx.Create(row).Error
}

// finishSave returns the channel, and the recipients that are new to it.
func (s *Service) finishSave(tx *gorm.DB, row *channelRow, recipientsBefore []string) (saved Channel, added []string, err error) {
	if added, err = saveRecipients(tx, row, recipientsBefore); err != nil {
		return saved, nil, err
	}
	if saved, err = s.viewOne(tx, row); err != nil {
		return saved, nil, err
	}
	return saved, added, audit.Record(tx, saved)
}

// UpdateChannel edits a channel. What is still in the outbox goes to the new destination.
func (s *Service) UpdateChannel(ctx context.Context, asked wire.Edit, fields ChannelFields) (saved Channel, err error) {
	var edited channelRow
	var added []string
	var left *abandoned
	err = s.editChannel(ctx, asked, func(tx *gorm.DB, before *channelRow, key encryption.Key) (err error) {
		if edited, err = s.writeEdit(tx, *before, fields, key); err != nil {
			return err
		}
		if edited.Target.RoutingKey != before.Target.RoutingKey {
			if left, err = abandonPages(tx, *before); err != nil {
				return err
			}
		}
		saved, added, err = s.finishSave(tx, &edited, before.Target.To)
		return err
	})
	if err != nil {
		return saved, err
	}
	s.resolveAbandoned(left)
	return s.askAdded(ctx, &edited, saved, added), nil
}

func (s *Service) writeEdit(tx *gorm.DB, row channelRow, fields ChannelFields, key encryption.Key) (channelRow, error) {
	if row.unreadable {
		return row, errUnreadable
	}
	before := row.Target
	if err := s.apply(&row, fields); err != nil {
		return row, err
	}
	if !row.Target.equal(before) {
		row.Failing = ""
	}
	row.encrypt(key)
	return row, channelsOf(tx, row.TenantID).Select("name", "target", "failing", "statements").Updates(&row).Error
}

// DeleteChannel removes a channel with its deliveries, sent or not.
func (s *Service) DeleteChannel(ctx context.Context, asked wire.Edit) error {
	var left *abandoned
	err := s.editChannel(ctx, asked, func(tx *gorm.DB, row *channelRow, _ encryption.Key) (err error) {
		if err := audit.Record(tx, nil); err != nil {
			return err
		}
		if left, err = abandonPages(tx, *row); err != nil {
			return err
		}
		return channelsOf(tx, row.TenantID).Where("id = ?", row.ID).Delete(nil).Error
	})
	if err == nil {
		s.resolveAbandoned(left)
	}
	return err
}

func (s *Service) editChannel(ctx context.Context, asked wire.Edit, work func(*gorm.DB, *channelRow, encryption.Key) error) error {
	return s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		key, err := s.keyring.HoldKey(tx)
		if err != nil {
			return err
		}
		row, err := s.loadChannel(tx, asked.TenantID, asked.ID, lockChannel)
		if err != nil {
			return err
		}
		if err := asked.Admit("channel", row.tag()); err != nil {
			return err
		}
		return work(tx, row, key)
	})
}
