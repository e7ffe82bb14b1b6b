package tenant

import (
	"cmp"
	"context"
	"net/netip"
	"time"

	"gorm.io/gorm"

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

// ResetLink returns a link that sets the password of the person with this address, once, for an hour.
func (s *Service) ResetLink(ctx context.Context, address string) (string, error) {
	email, err := parseEmail(address)
	if err = cmp.Or(s.requirePasswords(), err); err != nil {
		return "", err
	}
	p, err := s.personByEmail(ctx, email)
	if err != nil {
		return "", err
	}
	if p.ID == "" {
		return "", fault.New(fault.NotFound, "no member has the address %s and a password", email)
	}
	member, text, now := p.members[0], secret.PasswordReset.New(), s.now()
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
	if err = cmp.Or(s.requirePasswords(), err); err != nil {
		return err
	}
	if s.Mailer == nil {
		return fault.New(fault.Conflict, "this server sends no mail (HEADGATE_SMTP_URL); ask its operator to run `headgate reset-password`")
	}
	if _, err := s.attempt(ctx, resetsByAddress.of(network(from)), resetsByAccount.of(mail.MailboxOf(email))); err != nil {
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

// ResetPassword ends all the person's sign-ins, in every team, and starts a new one. It also removes their link to the
// provider: whoever had the account until now may have linked an identity of their own.
func (s *Service) ResetPassword(ctx context.Context, request PasswordReset) (SignIn, error) {
	if err := s.requirePasswords(); err != nil {
		return SignIn{}, err
	}
	var reset passwordReset
	if err := s.follow(ctx, request.Link, &reset, resetEnded); err != nil {
		return SignIn{}, err
	}
	hash, err := s.hashNew(ctx, "password", request.Password)
	if err != nil {
		return SignIn{}, err
	}
	member, err := database.Query(ctx, s.DB, func(db *gorm.DB) (Member, error) { return findMember(db, reset.TenantID, reset.MemberID) })
	if err != nil {
		return SignIn{}, err
	}
	p, err := s.personOfMember(ctx, member)
	if err != nil {
		return SignIn{}, err
	}
	return s.changeAccount(ctx, holderOf(&reset, p.ID), "", "password.reset", func(tx *gorm.DB, p *person) error {
		p.PasswordHash = hash
		p.Resets++
		p.unlink()
		return p.endSignIns(tx)
	})
}

// holderOf is the person whose reset link this is, if it is still unused.
func holderOf(reset *passwordReset, personID string) entrant {
	return func(tx *gorm.DB) (*person, error) {
		p, err := lockPerson(tx, personID)
		if err != nil {
			return nil, err
		}
		if used := p.rowsIn(tx, "password_resets").Where("secret_hash = ?", reset.SecretHash).Delete(nil); used.RowsAffected == 0 {
			return nil, cmp.Or(used.Error, error(fault.New(fault.NotFound, resetEnded)))
		}
		return p, nil
	}
}
