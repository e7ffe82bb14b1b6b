package plan

import (
	"strings"
	"unicode"
)

// fold gives one spelling to values that differ only in case, or in the spaces around them.
func fold(value string) string {
	trimmed := strings.TrimSpace(value)
	if trimmed == "" && value != "" {
		return " " // an empty value would skip the rule
	}
	// By way of upper case, because some letters have two lower cases, such as σ and ς.
	return strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, trimmed)
}

// foldPrefix keeps the spaces at the end, which are inside the values that it stands for.
func foldPrefix(prefix string) string {
	text := strings.TrimRightFunc(prefix, unicode.IsSpace)
	if text == "" {
		return fold(prefix)
	}
	return fold(text) + prefix[len(text):]
}

func (b *binding) folded(value string) string {
	if folded, wasLong := b.foldedLong[value]; wasLong {
		return folded
	}
	return b.memo.fold(value)
}
