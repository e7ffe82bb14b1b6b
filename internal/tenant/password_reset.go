package tenant

import (
	"context"
	"net/netip"
	"time"

	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/audit"
	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/mail"
	"github.com/headgate-quota/headgate/internal/secret"
)

const (
	resetLife   = time.Hour
	mailTimeout = 15 * time.Second
	resetEnded  = "the link has expired or has been used; ask for a new one"
)

// Forgotten asks for a link that resets a password.
type Forgotten struct {
	Email string `json:"email" validate:"required"`
} // @name Forgotten

// PasswordReset sets a password by such a link.
type PasswordReset struct {
	Link
	Password string `json:"password" validate:"required" format:"password"`
} // @name PasswordReset

type passwordReset struct {
	SecretHash, TenantID, MemberID string
	ExpiresAt                      time.Time
}

// ResetLink returns a link that sets the password of the member with this address, once, for an hour.
func (s *Service) ResetLink(ctx context.Context, address string) (string, error) {
	email, err := parseEmail(address)
	if err != nil {
		return "", err
	}
	member, err := s.memberByEmail(ctx, email)
	if err != nil {
		return "", err
	}
	if member.ID == "" {
		return "", fault.New(fault.NotFound, "no member has the address %s", email)
	}
	text, now := secret.PasswordReset.New(), s.now()
	return s.PublicURL + "/reset#" + text, s.DB.Write(ctx, func(tx *gorm.DB) error {
		if err := database.OfTenant(tx, "password_resets", member.TenantID).Where("member_id = ? AND expires_at <= ?", member.ID, now).Delete(nil).Error; err != nil {
			return err
		}
		return tx.Create(&passwordReset{SecretHash: secret.Hash(text), TenantID: member.TenantID, MemberID: member.ID, ExpiresAt: now.Add(resetLife)}).Error
	})
}

// MailResetLink does its work after it returns, so that neither its answer nor the time it takes says
// whether the address has an account.
func (s *Service) MailResetLink(ctx context.Context, request Forgotten, from netip.Addr) error {
	email, err := parseEmail(request.Email)
	if err != nil {
		return err
	}
	if s.Mailer == nil {
		return fault.New(fault.Conflict, "this server sends no mail (HEADGATE_SMTP_URL); ask its operator to run `headgate reset-password`")
	}
	if _, err := s.attempt(ctx, resetsByAddress.of(network(from)), resetsByAccount.of(email)); err != nil {
		return err
	}
	s.mailing.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), mailTimeout)
		defer cancel()
		if err := s.mailResetLink(ctx, email); err != nil && fault.KindOf(err) != fault.NotFound {
			s.Logger.Error("a link to reset a password could not be sent", "error", err)
		}
	})
	return nil
}

func (s *Service) mailResetLink(ctx context.Context, email string) error {
	link, err := s.ResetLink(ctx, email)
	if err != nil {
		return err
	}
	_, err = s.Mailer.Send(ctx, mail.Message{
		To: []string{email}, Subject: "Reset your Headgate password",
		Text: "Open this link within an hour to choose a new password:\n\n" + link + "\n\nIf you did not ask for it, do nothing: your password stays as it is.\n",
	})
	return err
}

// ResetPassword ends all the member's sign-ins, and starts a new one.
func (s *Service) ResetPassword(ctx context.Context, request PasswordReset) (signIn SignIn, err error) {
	var reset passwordReset
	if err := s.follow(ctx, request.Link, &reset, resetEnded); err != nil {
		return signIn, err
	}
	hash, err := s.hashNew(ctx, "password", request.Password)
	if err != nil {
		return signIn, err
	}
	err = s.DB.Write(ctx, func(tx *gorm.DB) error {
		member, err := useReset(tx, &reset)
		if err != nil {
			return err
		}
		if signIn, err = s.setPassword(tx, member, hash); err != nil {
			return err
		}
		return s.Audit.Write(tx, audit.Entry{TenantID: member.TenantID, Actor: member.Email, Action: "password.reset", Target: member.ID})
	})
	return signIn, err
}

func useReset(tx *gorm.DB, reset *passwordReset) (*Member, error) {
	used := database.OfTenant(tx, "password_resets", reset.TenantID).Where("secret_hash = ?", reset.SecretHash).Delete(nil)
	if used.Error != nil {
		return nil, used.Error
	}
	if used.RowsAffected == 0 {
		return nil, fault.New(fault.NotFound, resetEnded)
	}
	if err := memberRow(tx, reset.TenantID, reset.MemberID).Update("resets", gorm.Expr("resets + 1")).Error; err != nil {
		return nil, err
	}
	var member Member
	return &member, memberRow(tx, reset.TenantID, reset.MemberID).Take(&member).Error
}
