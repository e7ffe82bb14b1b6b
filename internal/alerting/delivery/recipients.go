package delivery

import (
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
)

// standing is why an address gets a channel's mail, if it does.
type standing int

const (
	unconfirmed standing = iota
	// member has not confirmed, and gets mail for as long as the team has a member with that address.
	member
	// confirmed has followed a link, or was on the channel before recipients were asked.
	confirmed
)

// PendingRecipient is an address that gets nothing until it confirms.
type PendingRecipient struct {
	Address string `json:"address" validate:"required"`
	// When it was last mailed a link, which works for 7 days. Left out if it never was.
	AskedAt *time.Time `json:"asked_at,omitzero" format:"date-time"`
	// Why the latest link was not mailed.
	Error string `json:"error,omitzero"`
} // @name PendingRecipient

type recipientRow struct {
	ChannelID, Address, TenantID, LastError string
	Confirmed                               bool
	SecretHash                              *string
	AskedAt                                 *time.Time
}

func (recipientRow) TableName() string { return "recipients" }

func recipientsOf(tx *gorm.DB, tenantID string) *gorm.DB {
	return database.OfTenant(tx, "recipients", tenantID)
}

func memberAddresses(tx *gorm.DB, tenantID string) (addresses []string, err error) {
	err = database.OfTenant(tx, "memberships", tenantID).Pluck("email", &addresses).Error
	return lowerCased(addresses), err
}

func lowerCased(addresses []string) []string {
	lower := make([]string, len(addresses))
	for i, address := range addresses {
		lower[i] = strings.ToLower(address)
	}
	return lower
}

type recipientKey struct{ channelID, address string }

// A roster knows the standing of some channels' recipients.
type roster struct {
	members     []string
	unconfirmed map[recipientKey]*recipientRow
}

func loadRoster(tx *gorm.DB, tenantID string, channels ...*channelRow) (*roster, error) {
	r, mailing := &roster{unconfirmed: map[recipientKey]*recipientRow{}}, []string(nil)
	for _, channel := range channels {
		if len(channel.Target.To) > 0 {
			mailing = append(mailing, channel.ID)
		}
	}
	if mailing == nil {
		return r, nil
	}
	var rows []*recipientRow
	err := recipientsOf(tx, tenantID).Where("channel_id IN ? AND NOT confirmed", mailing).Find(&rows).Error
	for _, row := range rows {
		r.unconfirmed[recipientKey{row.ChannelID, row.Address}] = row
	}
	if err == nil && len(rows) > 0 {
		r.members, err = memberAddresses(tx, tenantID)
	}
	return r, err
}

func (r *roster) standing(channelID, address string) standing {
	switch address = strings.ToLower(address); {
	case r.unconfirmed[recipientKey{channelID, address}] == nil:
		return confirmed
	case slices.Contains(r.members, address):
		return member
	}
	return unconfirmed
}

func (r *roster) pending(channel *channelRow) (pending []PendingRecipient) {
	for _, address := range channel.Target.To {
		if r.standing(channel.ID, address) == unconfirmed {
			row := r.unconfirmed[recipientKey{channel.ID, strings.ToLower(address)}]
			pending = append(pending, PendingRecipient{Address: address, AskedAt: row.AskedAt, Error: row.LastError})
		}
	}
	return pending
}

// saveRecipients returns the addresses that are new to the channel. One that has confirmed for another channel of the
// team need not confirm again.
func saveRecipients(tx *gorm.DB, channel *channelRow, before []string) (added []string, err error) {
	if len(channel.Target.To) == 0 {
		return nil, nil
	}
	present, before := lowerCased(channel.Target.To), lowerCased(before)
	var agreed []string
	if err := recipientsOf(tx, channel.TenantID).Where("address IN ? AND confirmed", present).Pluck("address", &agreed).Error; err != nil {
		return nil, err
	}
	if err := recipientsOf(tx, channel.TenantID).Where("channel_id = ? AND address NOT IN ?", channel.ID, present).Delete(nil).Error; err != nil {
		return nil, err
	}
	for i, address := range present {
		if slices.Contains(before, address) {
			continue
		}
		row := &recipientRow{ChannelID: channel.ID, Address: address, TenantID: channel.TenantID, Confirmed: slices.Contains(agreed, address)}
		// A node of an earlier release takes an address off a channel and leaves its row.
		if err := tx.Clauses(database.Upsert("channel_id, address", "", "confirmed")).Create(row).Error; err != nil {
			return nil, err
		}
		added = append(added, channel.Target.To[i])
	}
	return added, nil
}
