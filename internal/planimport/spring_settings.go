package planimport

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	propertiesFile = regexp.MustCompile(`(?m)^\s*spring\.[\w.\[\]-]+\s*=`)
	propertyLine   = regexp.MustCompile(`^\s*([\w.\[\]-]+)\s*[=:]\s*(.*?)\s*$`)
	reference      = regexp.MustCompile(`\$\{([\w.-]+)(?::[^{}]*)?\}`)
	relaxedNames   = strings.NewReplacer("-", "", "_", "", "[", ".", "]", "")
)

// springSettings reads files as Spring binds them: a.b is a and then b, and burst-capacity is burstCapacity. Every key comes out
// in lower case, without - or _. Documents for a profile are returned apart from those that always hold, which are merged.
func (d *draft) springSettings(files []source) (common *node, profiles []*node) {
	common = &node{}
	for _, file := range files {
		for _, document := range d.springDocuments(file) {
			settings := d.relaxed(document, 0)
			if profileOf(settings) == "" {
				d.overlay(common, settings)
			} else {
				profiles = append(profiles, settings)
			}
		}
	}
	return common, profiles
}

func profileOf(settings *node) string {
	spring := settings.get("spring")
	return strings.Join(cmp.Or(spring.get("config", "activate", "onprofile"), spring.get("profiles")).texts(), ",")
}

func (d *draft) springDocuments(file source) []*node {
	if !propertiesFile.MatchString(file.text) {
		return d.documents(file)
	}
	documents, number := []*node{{at: file.at(1)}}, 0
	for line := range strings.Lines(file.text) {
		if number++; strings.TrimSpace(line) == "#---" {
			documents = append(documents, &node{at: file.at(number)})
		}
		if found := propertyLine.FindStringSubmatch(line); found != nil && d.spend(stepsToKeep) {
			documents[len(documents)-1].set(found[1], &node{at: file.at(number), text: strings.ReplaceAll(found[2], `\\`, `\`)})
		}
	}
	return documents
}

func relaxedPath(key string) []string {
	return strings.Split(strings.ToLower(relaxedNames.Replace(key)), ".")
}

func (d *draft) relaxed(n *node, depth int) *node {
	settings := &node{at: n.at, text: n.text, repeated: n.repeated}
	for _, item := range n.items {
		settings.items = append(settings.items, d.relaxed(item, depth+1))
	}
	for _, key := range n.keys {
		path := relaxedPath(key)
		if depth+len(path) > maxDepth {
			d.fail(n.fields[key].at, "settings are nested more than %d deep", maxDepth)
		}
		if !d.spend(stepsToKeep * len(path)) {
			break
		}
		value := d.relaxed(n.fields[key], depth+len(path))
		for _, name := range slices.Backward(path) {
			outer := &node{at: value.at}
			outer.set(name, value)
			value = outer
		}
		d.overlay(settings, value)
	}
	return settings
}

// overlay merges mappings, and replaces anything else: a later list takes the place of an earlier one.
func (d *draft) overlay(under, over *node) {
	for _, key := range over.keys {
		if old, value := under.fields[key], over.fields[key]; d.spend(1) && old != nil && old.fields != nil && value.fields != nil {
			d.overlay(old, value)
		} else {
			under.set(key, value)
		}
	}
}

// springList also reads routes[0], routes[1] and so on.
func springList(n *node) []*node {
	index := func(key string) int {
		number, _ := strconv.Atoi(key) // other keys keep their order
		return number
	}
	if n.get("0") == nil {
		return n.list()
	}
	var items []*node
	for _, key := range slices.SortedStableFunc(slices.Values(n.keys), func(a, b string) int { return cmp.Compare(index(a), index(b)) }) {
		items = append(items, n.fields[key])
	}
	return items
}

// resolveReferences fills in each ${a.b} whose value is in the same files.
func (d *draft) resolveReferences(n, settings *node) {
	n.text = reference.ReplaceAllStringFunc(n.text, func(found string) string {
		value := settings.get(relaxedPath(reference.FindStringSubmatch(found)[1])...).String()
		if value == "" || !d.spend(len(value)) {
			return found
		}
		return value
	})
	for _, item := range n.items {
		d.resolveReferences(item, settings)
	}
	for _, key := range n.keys {
		d.resolveReferences(n.fields[key], settings)
	}
}
