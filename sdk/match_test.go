//go:build clients

package sdk_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// mismatch says where a value departs from a pattern, or returns "". README.md lists the patterns.
func mismatch(path string, want, got any) string {
	switch want := want.(type) {
	case object:
		if list, ok := got.([]any); ok {
			return mismatchInCounts(path, want, list)
		}
		if fields, ok := got.(object); ok {
			return mismatchInFields(path, want, fields)
		}
	case []any:
		if list, ok := got.([]any); ok && len(list) == len(want) {
			return mismatchInList(path, want, list)
		}
	default:
		if fits(want, got) {
			return ""
		}
	}
	return fmt.Sprintf("%s is %.300s, and should be %s", path, encode(got), encode(want))
}

func mismatchInFields(path string, want, got object) string {
	for name := range want {
		if problem := mismatch(path+"."+name, want[name], got[name]); problem != "" {
			return problem
		}
	}
	return ""
}

func mismatchInList(path string, want, got []any) string {
	for i := range want {
		if problem := mismatch(fmt.Sprintf("%s[%d]", path, i), want[i], got[i]); problem != "" {
			return problem
		}
	}
	return ""
}

// mismatchInCounts takes {"3": pattern} to mean that exactly three items fit the pattern.
func mismatchInCounts(path string, want object, got []any) string {
	for count, pattern := range want {
		fitting := slices.DeleteFunc(slices.Clone(got), func(item any) bool { return mismatch("", pattern, item) != "" })
		if strconv.Itoa(len(fitting)) != count && !fits(count, float64(len(fitting))) {
			return fmt.Sprintf("%s has %d like %s, and should have %s", path, len(fitting), encode(pattern), count)
		}
	}
	return ""
}

func fits(want, got any) bool {
	empty := got == nil || got == false || got == "" || got == 0.0
	number, isNumber := got.(float64)
	if text, ok := want.(string); ok && isNumber {
		var low, high float64
		if _, err := fmt.Sscan(strings.Replace(text, "..", " ", 1), &low, &high); err == nil {
			return low <= number && number <= high
		}
	}
	switch want {
	case nil:
		return empty
	case "*":
		return !empty
	}
	return want == got
}
