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
	user, subject, byUser, byIP := o.Request.User, DeniedSubject(&o.Request.Subject), true, true
	if i := slices.IndexFunc(o.Applied, func(a plan.Applied) bool { return a.Name == rule }); i >= 0 {
		subject, byUser, byIP = o.Applied[i].Subject(), o.Applied[i].CountsBy("user"), o.Applied[i].CountsBy("ip")
	}
	who := &identity{Owner: o.Owner, Subject: storableSubject(subject)}
	// An altered id would have a caller act on somebody else.
	if byUser && storable(user, maxSubjectSize) == user {
		who.User = user
	}
	if byIP {
		who.IP = addressText(o.Request.IP)
	}
	return who
}

// storableSubject ends a long subject with a digest, since tokens often differ only near their ends.
func storableSubject(subject string) string {
	if len(subject) > maxSubjectSize {
		subject = plan.Abridge(subject)
	}
	return storable(subject, maxSubjectSize)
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
