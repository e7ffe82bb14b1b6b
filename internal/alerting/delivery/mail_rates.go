package delivery

import (
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/mail"
)

// mailRates are how many mails of one sort a mailbox gets in an hour. Each sort is counted apart, so that none
// can hold up another: a firing alert does not wait for tests, reached quotas or a stranger's requests to confirm.
type mailRates struct {
	sort string
	// perTeam binds every team. Anyone can make teams, and sign up with any address, so the teams that the mailbox has not
	// confirmed are also bound by allUnconfirmed together. They cannot touch what a confirmed team may send.
	perTeam, allUnconfirmed int
}

var (
	alertMail        = mailRates{"alerts", 60, 120}
	quotaMail        = mailRates{"quotas", 60, 120}
	statementMail    = mailRates{"statements", 60, 120}
	testMail         = mailRates{"tests", 10, 20}
	confirmationMail = mailRates{"confirmations", 3, 10}
)

// confirmationsPerTeam is for an hour, and for all addresses together.
const confirmationsPerTeam = 100

func mailRatesOf(noticeType string) mailRates {
	switch noticeType {
	case quotaType:
		return quotaMail
	case statementType:
		return statementMail
	case testType:
		return testMail
	}
	return alertMail
}

func mailAllowances(tenantID, address string, rates mailRates, as standing) []allowance {
	// An outage of the mail server must not use up the hour.
	notSent := func(failure *refusal) bool {
		return failure != nil && !failure.final && !slices.Contains(failure.reached, address)
	}
	hourly := func(sends int, scope ...string) allowance {
		return allowance{id: allowanceID(append(scope, rates.sort)...), rates: []rate{{sends, time.Hour}}, isSpared: notSent}
	}
	if as == confirmed {
		return []allowance{hourly(rates.perTeam, "confirmed address", strings.ToLower(address), tenantID)}
	}
	mailbox := mail.MailboxOf(address)
	return []allowance{hourly(rates.perTeam, "mailbox", mailbox, tenantID), hourly(rates.allUnconfirmed, "mailbox", mailbox)}
}
