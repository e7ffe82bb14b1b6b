package tenant

import (
	"cmp"
	"context"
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

// SignIn is a JWT for the management routes.
type SignIn struct {
	// Left out if it was set as a cookie.
	Token     string    `json:"token,omitzero"`
	ExpiresAt time.Time `json:"expires_at" validate:"required" format:"date-time"`
} // @name SignIn

// signInRow is a sign-in's hold on one team. Switching adds a row for another, with the same origin and the same end.
type signInRow struct {
	ID, TenantID, MemberID string
	// OriginID is empty in the first row.
	OriginID  string
	ExpiresAt time.Time
}

func (signInRow) TableName() string { return "sign_ins" }

func (r *signInRow) origin() string { return cmp.Or(r.OriginID, r.ID) }

// ofOrigin is the condition for all rows of one sign-in.
const ofOrigin = "? IN (id, origin_id)"

type claims struct {
	jwt.RegisteredClaims
	TenantID string `json:"tenant"`
}

// signInTo starts a sign-in, or takes the present one to another team.
func (s *Service) signInTo(tx *gorm.DB, member *memberRow, present *signInRow) (SignIn, error) {
	now := s.now().Truncate(time.Second)
	rows := func() *gorm.DB {
		return database.OfTenant(tx, "sign_ins", member.TenantID).Where("member_id = ?", member.ID)
	}
	if err := rows().Where("expires_at < ?", now).Delete(nil).Error; err != nil {
		return SignIn{}, err
	}
	row := signInRow{ID: secret.NewID("sin"), TenantID: member.TenantID, MemberID: member.ID, ExpiresAt: now.Add(signInLife)}
	if present != nil {
		var earlier signInRow
		if err := rows().Where(ofOrigin, present.origin()).Limit(1).Find(&earlier).Error; err != nil {
			return SignIn{}, err
		}
		if earlier.ID != "" {
			return s.sign(&earlier, now)
		}
		row.OriginID, row.ExpiresAt = present.origin(), present.ExpiresAt
	}
	if err := tx.Create(&row).Error; err != nil {
		return SignIn{}, err
	}
	return s.sign(&row, now)
}

func (s *Service) sign(row *signInRow, now time.Time) (SignIn, error) {
	token, err := s.signJWT(claims{
		TenantID: row.TenantID,
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer: issuer, Subject: row.MemberID, ID: row.ID,
			IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(row.ExpiresAt),
		},
	})
	return SignIn{Token: token, ExpiresAt: row.ExpiresAt.UTC()}, err
}

func (s *Service) signJWT(content jwt.Claims) (string, error) {
	return jwt.NewWithClaims(jwt.SigningMethodHS256, content).SignedString([]byte(s.SigningKey))
}

// readJWT reports whether the token is ours, is of the kind that the issuer names, and has not expired.
func (s *Service) readJWT(token, issuer string, into jwt.Claims) bool {
	_, err := jwt.ParseWithClaims(token, into, func(*jwt.Token) (any, error) { return []byte(s.SigningKey), nil },
		jwt.WithValidMethods([]string{jwt.SigningMethodHS256.Name}), jwt.WithIssuer(issuer),
		jwt.WithExpirationRequired(), jwt.WithStrictDecoding(), jwt.WithTimeFunc(s.Now))
	return err == nil
}

var errSignedOut = fault.New(fault.Unauthenticated, "the token is not valid or has ended; log in again")

// authenticateSignIn reads the role from the database, so that a change of it takes hold at once.
func (s *Service) authenticateSignIn(ctx context.Context, token string) (*Principal, error) {
	var parsed claims
	if !s.readJWT(token, issuer, &parsed) {
		return nil, errSignedOut
	}
	member, err := s.memberOfSignIn(ctx, parsed.ID)
	if err != nil {
		return nil, err
	}
	// The row has moved to another team if its member was removed.
	if member.TenantID != parsed.TenantID {
		return nil, errSignedOut
	}
	return &Principal{TenantID: member.TenantID, Role: member.Role, Name: member.Email, MemberID: member.ID, SignInID: parsed.ID}, nil
}

func (s *Service) memberOfSignIn(ctx context.Context, signInID string) (member Member, err error) {
	err = s.DB.Read(ctx, func(db *gorm.DB) error {
		return db.Where("id = (SELECT member_id FROM sign_ins WHERE id = ?)", signInID).Find(&member).Error
	})
	if err == nil && member.ID == "" {
		err = errSignedOut
	}
	return member, err
}

var errNoPerson = fault.New(fault.Forbidden, "this needs a member's sign-in; a management token has no account")

// personOf finds who is signed in.
func (s *Service) personOf(ctx context.Context, signInID string) (*person, error) {
	if signInID == "" {
		return nil, errNoPerson
	}
	member, err := s.memberOfSignIn(ctx, signInID)
	if err != nil {
		return nil, err
	}
	return s.personOfMember(ctx, member)
}

// signedIn is a person whose sign-in has not ended since the request began.
func signedIn(personID, signInID string) entrant {
	return func(tx *gorm.DB) (*person, error) {
		p, err := lockPerson(tx, personID)
		if err != nil {
			return nil, err
		}
		p.signIn = &signInRow{}
		if found := p.rowsIn(tx, "sign_ins").Where("id = ?", signInID).Find(p.signIn); found.RowsAffected == 0 {
			return nil, cmp.Or(found.Error, error(errSignedOut))
		}
		return p, nil
	}
}

// LogOut ends the principal's sign-in, in every team that it was switched to.
func (s *Service) LogOut(ctx context.Context, who *Principal) error {
	if who.SignInID == "" {
		return fault.New(fault.Forbidden, "a management token does not log out; an owner revokes it")
	}
	member, err := s.memberOfSignIn(ctx, who.SignInID)
	if err != nil {
		return err
	}
	return s.DB.Write(ctx, func(tx *gorm.DB) error {
		if member.PersonID == "" {
			return database.OfTenant(tx, "sign_ins", who.TenantID).Where("id = ?", who.SignInID).Delete(nil).Error
		}
		p, err := signedIn(member.PersonID, who.SignInID)(tx)
		if err != nil {
			return err
		}
		return p.rowsIn(tx, "sign_ins").Where(ofOrigin, p.signIn.origin()).Delete(nil).Error
	})
}
