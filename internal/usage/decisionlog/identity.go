package decisionlog

import (
	"encoding/binary"
	"hash/fnv"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/quota"
	"github.com/headgate-quota/headgate/internal/quota/plan"
)

const maxSubjectSize = 256

// identity is a subject as people read it.
type identity struct {
	Owner   string `json:"owner"`
	Subject string `json:"subject,omitzero"`
	User    string `json:"user,omitzero"`
	IP      string `json:"ip,omitzero"`
}

// deniedID identifies a denied subject in a tally, since a denied check has no counter. It is the same on every node.
func deniedID(subject *plan.Subject) limiter.ID {
	user := fnv.New64a()
	_, _ = user.Write([]byte(subject.User)) // never fails
	id := subject.IP.As16()
	binary.BigEndian.PutUint64(id[:], binary.BigEndian.Uint64(id[:])^user.Sum64())
	return id
}

// identify describes whom a rule rejected in a check. An empty rule is the deny list.
func identify(o *quota.Outcome, rule string) *identity {
	user, ip := o.Request.User, addressText(o.Request.IP)
	subject := DeniedSubject(&o.Request.Subject)
	if i := slices.IndexFunc(o.Applied, func(a plan.Applied) bool { return a.Name == rule }); i >= 0 {
		subject = o.Applied[i].Subject()
	}
	who := &identity{Owner: o.Owner, Subject: storable(subject, maxSubjectSize)}
	// A subject names its user first and its address next.
	rest, byUser := strings.CutPrefix(subject, "user="+user)
	// An altered id would have a caller act on somebody else.
	if byUser && storable(user, maxSubjectSize) == user {
		who.User = user
	}
	if strings.HasPrefix(strings.TrimPrefix(rest, " "), "ip=") {
		who.IP = ip
	}
	return who
}

// DeniedSubject names whom a deny list rejected, as a rule names its subjects: "user=42 ip=203.0.113.7".
func DeniedSubject(subject *plan.Subject) string {
	var parts []string
	if subject.User != "" {
		parts = append(parts, "user="+subject.User)
	}
	if subject.IP.IsValid() {
		parts = append(parts, "ip="+subject.IP.String())
	}
	return strings.Join(parts, " ")
}
