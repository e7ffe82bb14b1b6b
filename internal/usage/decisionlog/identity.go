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

// deniedID stands in for a counter, which a denied check lacks. It is the same on every node.
func deniedID(subject *plan.Subject) limiter.ID {
	user := fnv.New64a()
	_, _ = user.Write([]byte(subject.User)) // never fails
	id := subject.IP.As16()
	binary.BigEndian.PutUint64(id[:], binary.BigEndian.Uint64(id[:])^user.Sum64())
	return id
}

// identify takes the name of a rule that refused the check, or none for the deny list.
func identify(o *quota.Outcome, rule string) *identity {
	user, ip := o.Request.User, addressText(o.Request.IP)
	var subject string
	if i := slices.IndexFunc(o.Applied, func(a plan.Applied) bool { return a.Name == rule }); i >= 0 {
		subject = o.Applied[i].Subject()
	} else {
		subject = deniedSubject(user, ip)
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

func deniedSubject(user, ip string) string {
	var parts []string
	if user != "" {
		parts = append(parts, "user="+user)
	}
	if ip != "" {
		parts = append(parts, "ip="+ip)
	}
	return strings.Join(parts, " ")
}
