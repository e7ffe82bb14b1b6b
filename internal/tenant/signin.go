package tenant

import (
	"cmp"
	"context"
	"net/netip"
	"strconv"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"gorm.io/gorm"

	"github.com/headgate-quota/headgate/internal/database"
	"github.com/headgate-quota/headgate/internal/fault"
	"github.com/headgate-quota/headgate/internal/secret"
)

const (
	signInLife = 7 * 24 * time.Hour
	issuer     = "headgate"
)

// Credentials are what a member logs in with.
type Credentials struct {
	// Case and stray spaces are ignored.
	Email    string `json:"email" validate:"required" example:"you@example.com"`
	Password string `json:"password" validate:"required" format:"password"`
} // @name Credentials

// SignIn is a JWT for the management routes.
type SignIn struct {
	// Left out if it was set as a cookie.
	Token     string    `json:"token,omitzero"`
	ExpiresAt time.Time `json:"expires_at" validate:"required" format:"date-time"`
} // @name SignIn

type signInRow struct {
	ID, TenantID, MemberID string
	ExpiresAt              time.Time
}

func (signInRow) TableName() string { return "sign_ins" }

type claims struct {
	jwt.RegisteredClaims
	TenantID string `json:"tenant"`
}

// LogIn checks a member's password.
func (s *Service) LogIn(ctx context.Context, credentials Credentials, from netip.Addr) (signIn SignIn, err error) {
	email, err := parseEmail(credentials.Email)
	if err != nil {
		return signIn, err
	}
	if credentials.Password == "" {
		return signIn, fault.At("/password", "password is required")
	}
	member, err := s.verify(ctx, email, credentials.Password, from)
	if err != nil {
		return signIn, err
	}
	err = s.DB.Write(ctx, func(tx *gorm.DB) (err error) {
		// Locks the member, so that a change of password either ends this sign-in or prevents it.
		unchanged := memberRow(tx, member.TenantID, member.ID).Where("password_hash = ?", member.PasswordHash).Update("password_hash", member.PasswordHash)
		if unchanged.RowsAffected == 0 {
			return cmp.Or(unchanged.Error, error(errWrongPassword))
		}
		signIn, err = s.startSignIn(tx, member)
		return err
	})
	return signIn, err
}

var errWrongPassword = fault.New(fault.Unauthenticated, "the email or the password is wrong")

// verify checks a password under the sign-in throttles. Only a wrong password counts against them.
func (s *Service) verify(ctx context.Context, email, password string, from netip.Addr) (*Member, error) {
	member, err := s.memberByEmail(ctx, email)
	if err != nil {
		return nil, err
	}
	account := email
	if member.Resets > 0 {
		account += " " + strconv.FormatInt(member.Resets, 10)
	}
	forgive, err := s.attempt(ctx, failuresByAddress.of(network(from)), failuresByAccount.of(account),
		failuresByAccountAndAddress.of(account, network(from)))
	if err != nil {
		return nil, err
	}
	match, err := s.hasher.matches(ctx, password, member.PasswordHash)
	if err == nil && !match {
		return nil, errWrongPassword
	}
	forgive()
	return member, err
}

// memberByEmail names no tenant, because the address is what finds it. An unknown address gives a zero Member.
func (s *Service) memberByEmail(ctx context.Context, email string) (*Member, error) {
	var member Member
	return &member, s.DB.Read(ctx, func(db *gorm.DB) error { return db.Where("email = ?", email).Find(&member).Error })
}

func (s *Service) startSignIn(tx *gorm.DB, member *Member) (SignIn, error) {
	now := s.now().Truncate(time.Second)
	row := signInRow{ID: secret.NewID("sin"), TenantID: member.TenantID, MemberID: member.ID, ExpiresAt: now.Add(signInLife)}
	expired := database.OfTenant(tx, "sign_ins", member.TenantID).Where("member_id = ? AND expires_at < ?", member.ID, now)
	if err := expired.Delete(nil).Error; err != nil {
		return SignIn{}, err
	}
	if err := tx.Create(&row).Error; err != nil {
		return SignIn{}, err
	}
	token, err := jwt.NewWithClaims(jwt.SigningMethodHS256, claims{
		TenantID: member.TenantID,
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer: issuer, Subject: member.ID, ID: row.ID,
			IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(row.ExpiresAt),
		},
	}).SignedString(s.signingKey)
	return SignIn{Token: token, ExpiresAt: row.ExpiresAt}, err
}

var errSignedOut = fault.New(fault.Unauthenticated, "the token is not valid or has ended; log in again")

// authenticateSignIn reads the role from the database, so that a change of it takes hold at once.
func (s *Service) authenticateSignIn(ctx context.Context, token string) (*Principal, error) {
	var parsed claims
	_, err := jwt.ParseWithClaims(token, &parsed, func(*jwt.Token) (any, error) { return s.signingKey, nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithIssuer(issuer),
		jwt.WithExpirationRequired(), jwt.WithStrictDecoding(), jwt.WithTimeFunc(s.Now))
	if err != nil {
		return nil, errSignedOut
	}
	var member Member
	err = s.DB.Read(ctx, func(db *gorm.DB) error {
		return database.OfTenant(db, "members", parsed.TenantID).
			Where("id = (SELECT member_id FROM sign_ins WHERE id = ?)", parsed.ID).Find(&member).Error
	})
	if err == nil && member.ID == "" {
		return nil, errSignedOut
	}
	return &Principal{TenantID: member.TenantID, Role: member.Role, Name: member.Email, MemberID: member.ID, SignInID: parsed.ID}, err
}

// LogOut ends the principal's sign-in.
func (s *Service) LogOut(ctx context.Context, who *Principal) error {
	if who.SignInID == "" {
		return fault.New(fault.Forbidden, "a management token does not log out; an owner revokes it")
	}
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		return database.OfTenant(tx, "sign_ins", who.TenantID).Where("id = ?", who.SignInID).Delete(nil).Error
	})
}
