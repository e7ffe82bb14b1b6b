package delivery

import (
	"cmp"
	"encoding/json"
	"errors"
	"log/slog"
	"net/url"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/encryption"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/wire"
)

const movedAtOnce = 500

var errUnreadable = fault.New(fault.Conflict, "where this channel sends cannot be decrypted; restore its row in the database, or delete it and make it again")

// target is where a channel sends, secrets included.
type target struct {
	URL        string   `json:"url,omitempty"`
	Secret     string   `json:"secret,omitempty"`
	RoutingKey string   `json:"routing_key,omitempty"`
	To         []string `json:"to,omitempty"`
}

func (t target) equal(other target) bool { return wire.Tag(t) == wire.Tag(other) }

// address is empty for a URL that cannot be parsed, whose send says what is wrong.
func (t target) address() *url.URL {
	address, _ := url.Parse(t.URL)
	return cmp.Or(address, &url.URL{})
}

// place is what an encrypted target is bound to, so that it is of no use in another row.
func (c *channelRow) place() string { return "channels/" + c.TenantID + "/" + c.ID + "/" + c.Type }

func (c *channelRow) encrypt(key encryption.Key) {
	text, _ := wire.Encode(c.Target) // strings always encode
	c.Stored = key.Encrypt(string(text), c.place())
}

// decrypt fills in Target, or marks the row as unreadable.
func (c *channelRow) decrypt(keys encryption.Keyring) {
	text, err := keys.Decrypt(c.Stored, c.place())
	c.unreadable = err != nil || json.Unmarshal([]byte(text), &c.Target) != nil
}

// decrypt fails if it is this node that lacks the database's key. A row that no node can read is only marked.
func (s *Service) decrypt(db *gorm.DB, rows ...*channelRow) error {
	for _, row := range rows {
		if row.decrypt(s.keyring); row.unreadable {
			if _, err := s.keyring.KeyInUse(db); err != nil {
				return err
			}
		}
	}
	return nil
}

// MoveTargets is the encryption.Mover of all tenants' channels. It leaves alone a row that it cannot read.
func MoveTargets(tx *gorm.DB, keys encryption.Keyring, logger *slog.Logger) (moved int, err error) {
	var rows []*channelRow
	err = tx.FindInBatches(&rows, movedAtOnce, func(*gorm.DB, int) error {
		for _, row := range rows {
			if keys.Wanted.Wrote(row.Stored) {
				continue
			}
			switch err := moveTarget(tx, keys, row.TenantID, row.ID); {
			case err == nil:
				moved++
			case errors.Is(err, errUnreadable):
				logger.Warn("a channel cannot be decrypted, and was left as it is", "tenant", row.TenantID, "channel", row.ID)
			case fault.KindOf(err) != fault.NotFound:
				return err
			}
		}
		return nil
	}).Error
	return moved, err
}

// moveTarget reads the row again under its lock, since a node of an earlier release edits without holding the key.
func moveTarget(tx *gorm.DB, keys encryption.Keyring, tenantID, id string) error {
	row, err := findChannel(tx.Clauses(lockChannel), tenantID, id)
	if err != nil {
		return err
	}
	if row.decrypt(keys); row.unreadable {
		return errUnreadable
	}
	if wasPlain := (encryption.Key{}).Wrote(row.Stored); wasPlain {
		if err := maskStoredErrors(tx, row); err != nil {
			return err
		}
	}
	row.encrypt(keys.Wanted)
	return channelsOf(tx, tenantID).Select("target", "failing").Updates(row).Error
}

// maskStoredErrors is for those of earlier releases, which could quote a URL's host or a token from its query.
func maskStoredErrors(tx *gorm.DB, row *channelRow) error {
	hidden := secretsOf(row.Target, row.Target.address())
	row.Failing = hidden.mask(row.Failing)
	log := func() *gorm.DB { return deliveriesOf(tx, row.TenantID).Where("channel_id = ?", row.ID) }
	var reasons []string
	if err := log().Where("last_error <> ''").Distinct().Pluck("last_error", &reasons).Error; err != nil {
		return err
	}
	for _, reason := range reasons {
		if clean := hidden.mask(reason); clean != reason {
			if err := log().Where("last_error = ?", reason).Update("last_error", clean).Error; err != nil {
				return err
			}
		}
	}
	return nil
}
