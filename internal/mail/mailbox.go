package mail

import "strings"

// MailboxOf is what throttles go by. It counts ann+1@ and ann+2@ as one, since both reach Ann.
// It counts ann@ apart from them, or whoever signed up as ann+1@ could hold up her alerts.
func MailboxOf(address string) string {
	address = strings.ToLower(address)
	at := strings.LastIndex(address, "@")
	if name, _, tagged := strings.Cut(address[:at], "+"); tagged {
		return name + "+" + address[at:]
	}
	return address
}
