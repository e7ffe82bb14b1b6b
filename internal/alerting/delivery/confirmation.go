package delivery

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/mail"
	"github.com/headgate-quota/headgate/internal/secret"
	"github.com/headgate-quota/headgate/internal/wire"
)

const confirmationLife = 7 * 24 * time.Hour

var errLinkEnded = fault.New(fault.NotFound, "the link has expired, or a newer one has been sent; ask the team for another")

// ConfirmationRequest asks for links to be mailed again.
type ConfirmationRequest struct {
	// One of the channel's recipients. Default: all that are pending.
	Address string `json:"address"`
} // @name ConfirmationRequest

// ConfirmationLink is what a recipient was mailed.
type ConfirmationLink struct {
	// The part of the link after the #.
	Secret string `json:"secret" validate:"required"`
} // @name ConfirmationLink

// Confirmation is what a link is for.
type Confirmation struct {
	Address string `json:"address" validate:"required"`
	// The name of the team that asks.
	Tenant    string `json:"tenant" validate:"required"`
	Confirmed bool   `json:"confirmed" validate:"required"`
} // @name Confirmation

// AskAgain mails new links. If one cannot be mailed, its recipient's entry in the channel says why.
func (s *Service) AskAgain(ctx context.Context, asked wire.Edit, request ConfirmationRequest) (Channel, error) {
	row, err := s.readChannel(ctx, asked.TenantID, asked.ID)
	if err != nil {
		return Channel{}, err
	}
	roster, err := database.Query(ctx, s.env.DB, func(db *gorm.DB) (*roster, error) { return loadRoster(db, row.TenantID, row) })
	if err != nil {
		return Channel{}, err
	}
	named := strings.TrimSpace(request.Address)
	addresses := slices.DeleteFunc(slices.Clone(row.Target.To), func(address string) bool {
		if named == "" {
			return roster.standing(row.ID, address) != unconfirmed
		}
		return !strings.EqualFold(address, named) || roster.standing(row.ID, address) == confirmed
	})
	if len(addresses) == 0 {
		return Channel{}, fault.New(fault.Conflict, "the channel has no such recipient that has yet to confirm")
	}
	if err := s.askAll(ctx, row, addresses); err != nil {
		return Channel{}, err
	}
	return s.Channel(ctx, row.TenantID, row.ID)
}

// askAdded follows a save, and returns the channel as it then is. The save stands whatever becomes of the mail.
func (s *Service) askAdded(ctx context.Context, row *channelRow, saved Channel, added []string) Channel {
	added = slices.DeleteFunc(added, func(address string) bool {
		return !slices.ContainsFunc(saved.Pending, func(p PendingRecipient) bool { return p.Address == address })
	})
	if len(added) == 0 || s.askAll(ctx, row, added) != nil {
		return saved
	}
	if now, err := s.Channel(ctx, row.TenantID, row.ID); err == nil {
		saved.Pending = now.Pending
	}
	return saved
}

func (s *Service) askAll(ctx context.Context, channel *channelRow, addresses []string) error {
	var asking errgroup.Group
	for _, address := range addresses {
		// Mail that is cut short may have arrived, and its link must then work.
		asking.Go(func() error { return s.ask(context.WithoutCancel(ctx), channel, address) })
	}
	return asking.Wait()
}

// ask replaces the earlier link only once the mail server has taken the new one.
func (s *Service) ask(ctx context.Context, channel *channelRow, address string) error {
	allowances := mailAllowances(channel.TenantID, address, confirmationMail, unconfirmed)
	allowances = append(allowances, allowance{id: allowanceID("confirmations", channel.TenantID), rates: []rate{{confirmationsPerTeam, time.Hour}}})
	var p *permit
	err := s.env.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		p, err = s.takePermit(tx, []leg{{address, allowances}})
		return err
	})
	if err != nil {
		return err
	}
	link, failure := secret.Confirmation.New(), heldBack(p.wait)
	if p.granted {
		failure = s.mailLink(ctx, address, link)
	}
	changes := map[string]any{"secret_hash": secret.Hash(link), "asked_at": s.now(), "last_error": ""}
	if failure != nil {
		changes = map[string]any{"last_error": failure.reason}
	}
	return s.env.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := recipientsOf(tx, channel.TenantID).Where("channel_id = ? AND address = ?", channel.ID, strings.ToLower(address)).Updates(changes).Error; err != nil {
			return err
		}
		return s.settle(tx, p, failure, 0)
	})
}

// mailLink sends nothing that the tenant chose, so the mail is of no use for spam. The link's page names the team.
func (s *Service) mailLink(ctx context.Context, address, link string) *refusal {
	if s.mailer == nil {
		return asRefusal(errNoMail)
	}
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	_, err := s.mailer.Send(ctx, mail.Message{
		To: []string{address}, Subject: "Confirm that you want alerts from Headgate",
		Text: "A team on Headgate, a rate-limit service, wants to send its alerts to this address. To see which team, and to agree, open this link within 7 days:\n\n" +
			s.publicURL + "/confirm#" + link + "\n\nIf you do not want them, do nothing: none will be sent.\n",
	})
	if errors.Is(err, mail.ErrRefused) {
		err = &refusal{reason: err.Error(), final: true}
	}
	return asRefusal(withoutOurNetwork(err))
}

// PreviewConfirmation says what a link is for, and changes nothing.
func (s *Service) PreviewConfirmation(ctx context.Context, link ConfirmationLink) (Confirmation, error) {
	return database.Query(ctx, s.env.DB, func(db *gorm.DB) (Confirmation, error) {
		_, shown, err := s.follow(db, link)
		return shown, err
	})
}

// Confirm lets the team's channels that have the link's address send to it. A second call changes nothing.
func (s *Service) Confirm(ctx context.Context, link ConfirmationLink) (shown Confirmation, err error) {
	err = s.env.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		var row *recipientRow
		if row, shown, err = s.follow(tx, link); err != nil {
			return err
		}
		shown.Confirmed = true
		same := func() *gorm.DB { return recipientsOf(tx, row.TenantID).Where("address = ?", row.Address) }
		waiting := channelsOf(tx, row.TenantID).Where("failing = ? AND id IN (?)", errNobodyConfirmed.Error(), same().Select("channel_id"))
		if err := waiting.Update("failing", "").Error; err != nil {
			return err
		}
		return same().Update("confirmed", true).Error
	})
	return shown, err
}

// follow is the one query of recipients that names no tenant: the link is all that its caller has.
func (s *Service) follow(db *gorm.DB, link ConfirmationLink) (*recipientRow, Confirmation, error) {
	text := strings.TrimSpace(link.Secret)
	if !secret.Confirmation.Fits(text) {
		return nil, Confirmation{}, fault.At("/secret", "the link is not whole; copy all of it from the mail")
	}
	var row recipientRow
	err := db.Where("secret_hash = ? AND asked_at > ?", secret.Hash(text), s.now().Add(-confirmationLife)).Take(&row).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		err = errLinkEnded
	}
	if err != nil {
		return nil, Confirmation{}, err
	}
	shown := Confirmation{Address: row.Address, Confirmed: row.Confirmed}
	err = db.Table("tenants").Select("name").Where("id = ?", row.TenantID).Scan(&shown.Tenant).Error
	return &row, shown, err
}
