package httpapi

import (
	"net/http"
	"strconv"
	"strings"
)

func etag(version int64) string { return `"` + strconv.FormatInt(version, 10) + `"` }

// precondition reads If-Match and If-None-Match as a test of a version, where 0 stands for none.
func precondition(header http.Header) func(version int64) bool {
	ifMatch, ifNoneMatch := header.Values("If-Match"), header.Values("If-None-Match")
	return func(version int64) bool {
		return (len(ifMatch) == 0 || listsVersion(ifMatch, version)) && !listsVersion(ifNoneMatch, version)
	}
}

// listsVersion forgives the quotes that a shell strips and the W/ that a compressing proxy adds.
func listsVersion(lines []string, version int64) bool {
	for tag := range strings.SplitSeq(strings.Join(lines, ","), ",") {
		tag = strings.Trim(strings.TrimPrefix(strings.TrimSpace(tag), "W/"), `"`)
		if version > 0 && (tag == "*" || tag == strconv.FormatInt(version, 10)) {
			return true
		}
	}
	return false
}
