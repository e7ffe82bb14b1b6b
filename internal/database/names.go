package database

import (
	"cmp"
	"maps"
	"regexp"
	"strings"

	"gorm.io/gorm"
)

// named says where the objects with each prefix of an id have their names.
var named = map[string]struct{ table, column string }{
	"key": {"api_keys", "name"}, "chn": {"channels", "name"}, "alt": {"alerts", "settings ->> 'name'"},
	"tok": {"tokens", "name"}, "mem": {"memberships", "email"}, "inv": {"invitations", "COALESCE(NULLIF(email, ''), 'any address')"},
}

var anyID = regexp.MustCompile(`\b[a-z]{3}_[0-9a-f]{32}\b`)

// Names has the names of some of a tenant's objects, by id.
type Names map[string]string

// NamesIn looks up the ids that occur in some texts.
func NamesIn(tx *gorm.DB, tenantID string, texts ...string) (Names, error) {
	names, byPrefix := Names{}, map[string][]string{}
	for _, id := range anyID.FindAllString(strings.Join(texts, " "), -1) {
		byPrefix[id[:3]] = append(byPrefix[id[:3]], id)
	}
	for prefix, ids := range byPrefix {
		place, known := named[prefix]
		if !known {
			continue
		}
		if tx.Name() == "postgres" {
			place.column = strings.Replace(place.column, " ->>", "::json ->>", 1)
		}
		found, err := MapOf[string](OfTenant(tx, place.table, tenantID).Where(AnyOf(tx, "id", ids)).Select("id, " + place.column))
		if err != nil {
			return names, err
		}
		maps.Copy(names, found)
	}
	return names, nil
}

// Replace puts names in place of the ids that it knows.
func (n Names) Replace(text string) string {
	return anyID.ReplaceAllStringFunc(text, func(id string) string { return cmp.Or(n[id], id) })
}
