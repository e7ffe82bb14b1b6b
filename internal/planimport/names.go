package planimport

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"
)

const longestName = 64

var unfitForNames = regexp.MustCompile(`[^a-z0-9_]+`)

// slug may be empty.
func slug(text string, longest int) string {
	text = strings.ToLower(text[:min(len(text), 4*longest)])
	text = strings.Trim(unfitForNames.ReplaceAllString(text, "-"), "-")
	return strings.TrimRight(text[:min(len(text), longest)], "-")
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:3])
}

// namesOf makes a name from each rule's title. Counters go by name, so titles that come out alike are told apart by a digest,
// which survives a reordering of the file. Only equal titles are numbered.
func namesOf(rules []rule) []string {
	const longestStem = longestName - len("-abcdef-9999")
	titles, ambiguous := map[string]string{}, map[string]bool{"": true}
	names := make([]string, len(rules))
	for i, r := range rules {
		names[i] = slug(r.title, longestStem)
		if other, known := titles[names[i]]; known && other != r.title {
			ambiguous[names[i]] = true
		}
		titles[names[i]] = r.title
	}
	uses := map[string]int{}
	for i, stem := range names {
		if ambiguous[stem] {
			stem = strings.TrimPrefix(stem+"-"+digest(rules[i].title), "-")
		}
		for names[i] = stem; uses[names[i]] > 0; {
			uses[stem]++
			names[i] = stem + "-" + strconv.Itoa(uses[stem])
		}
		uses[names[i]]++
	}
	return names
}
