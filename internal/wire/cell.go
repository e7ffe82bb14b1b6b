package wire

import (
	"strings"
	"unicode"
)

// Cell keeps a spreadsheet from running a name in a CSV file as a formula.
func Cell(name string) string {
	if strings.IndexAny(strings.TrimLeftFunc(name, unicode.IsSpace), "=+-@＝＋－＠") == 0 {
		return "'" + name
	}
	return name
}
