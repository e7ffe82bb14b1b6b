package planimport

import (
	"cmp"
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

// keyCase is what a zone's key is made of for some checks. Of a list of them, the first whose region has a check holds.
type keyCase struct {
	region
	// text is its constant parts. With neither text nor fields the key is empty, and nginx does not count the request.
	text   string
	fields []string
}

var (
	variable       = regexp.MustCompile(`\$\w+|\$\{\w+\}`)
	variableFields = map[string]string{
		"binary_remote_addr": fieldIP, "remote_addr": fieldIP, "remote_user": fieldUser, "request_method": fieldMethod,
		"uri": fieldEndpoint, "document_uri": fieldEndpoint, "request_uri": fieldEndpoint,
	}
	// forwardedAddresses are how nginx learns the client's address behind a proxy.
	forwardedAddresses = []string{
		"http_x_forwarded_for", "proxy_add_x_forwarded_for", "http_x_real_ip", "http_cf_connecting_ip", "http_true_client_ip", "proxy_protocol_addr",
	}
	// methodList fits ~^(POST|PUT)$.
	methodList = regexp.MustCompile(`^~\*?\^?(?:\((?:\?:)?)?((?i:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|\|)+)\)?\$?$`)
)

func variableName(text string) string { return strings.ToLower(strings.Trim(text, "${}")) }

// keyReader works out one key.
type keyReader struct {
	*nginxReader
	at     place
	server string
	// usesServer says that the key depends on $server_name.
	usesServer bool
	depth      int
}

func (k *keyReader) casesOf(expression string) []keyCase {
	if !k.spend(stepsToKeep + 2*stepsToScan*len(expression)) {
		return nil
	}
	cases := []keyCase{{text: variable.ReplaceAllString(expression, "")}}
	for _, name := range variable.FindAllString(expression, -1) {
		var longer []keyCase
		for _, next := range k.casesOfVariable(variableName(name)) {
			if !k.spend(len(cases)) {
				return nil
			}
			for _, c := range cases {
				if both, ok := k.intersect(c.region, next.region); ok && k.spend(len(c.text)+len(next.text)+len(c.fields)*stepsToKeep) {
					longer = append(longer, keyCase{both, c.text + next.text, distinct(slices.Concat(c.fields, next.fields))})
				}
			}
		}
		cases = longer
	}
	return cases
}

func (k *keyReader) casesOfVariable(name string) []keyCase {
	if !k.spend(stepsToKeep) {
		return nil
	}
	if block := k.variables[name]; block != nil {
		const deepest = 8
		k.depth++
		defer func() { k.depth-- }()
		if k.depth <= deepest {
			if cases, ok := k.casesOfBlock(block); ok {
				return cases
			}
		}
		k.note(block.at, "a plan cannot work out the %s for $%s. Send its value as the attr %s", block.name, short(name), short(name))
	}
	switch field := variableFields[name]; {
	case name == "server_name":
		k.usesServer = true
		return []keyCase{{text: cmp.Or(k.server, "_")}}
	case name == "host":
		return []keyCase{{fields: []string{k.host()}}}
	case name == "request_uri":
		return []keyCase{{region: everything.with(k.at.note("$request_uri includes the query, which is no part of a check's endpoint")), fields: []string{field}}}
	case slices.Contains(forwardedAddresses, name):
		k.note(k.at, "$%s is taken to be the check's ip, so a request without it is limited too", name)
		return []keyCase{{fields: []string{fieldIP}}}
	case field != "" && field != fieldUser:
		return []keyCase{{fields: []string{field}}}
	}
	// A request may lack any other variable. It then adds nothing to the key.
	field := cmp.Or(variableFields[name], k.attr(name, "the value of nginx's $%s", short(name)))
	return []keyCase{{region: where(field, isPresent), fields: []string{field}}, {region: where(field, isAbsent)}}
}

// branch is one line of a map or a geo block.
type branch struct {
	region
	result string
}

func (k *keyReader) casesOfBlock(block *directive) (cases []keyCase, ok bool) {
	input := block.arg(0)
	if !k.spend(len(block.block) + stepsToScan*len(input)) {
		return nil, false
	}
	entries, fallback := entriesOf(block)
	if block.name == "geo" && len(block.args) == 1 {
		input = "$remote_addr"
	}
	if input == "" || variable.FindString(input) != input {
		return nil, false
	}
	for _, in := range k.casesOf(input) {
		branches, ok := k.branchesOf(block, entries, in)
		if !ok || !k.spend(len(block.block)*stepsToKeep) {
			return nil, false
		}
		for _, b := range append(branches, branch{everything, fallback}) {
			taken, ok := k.intersect(in.region, b.region)
			if !ok {
				continue
			}
			for _, c := range k.casesOf(b.result) {
				if c.region, ok = k.intersect(taken, c.region); ok {
					cases = append(cases, c)
				}
			}
		}
	}
	return cases, true
}

func entriesOf(block *directive) (entries []*directive, fallback string) {
	for _, v := range block.block {
		if v.name == "default" {
			fallback = v.arg(0)
		} else if v.name != "volatile" {
			entries = append(entries, v)
		}
	}
	return entries, fallback
}

// branchesOf reports false if a plan cannot tell which entry fits the input.
func (k *keyReader) branchesOf(block *directive, entries []*directive, in keyCase) ([]branch, bool) {
	switch {
	case slices.ContainsFunc(entries, func(v *directive) bool { return len(v.args) != 1 }): // ranges, hostnames and the like
		return nil, false
	case len(in.fields) > 1 || len(in.fields) == 1 && in.text != "":
		return nil, false
	case block.name == "geo":
		return k.geoBranches(entries, in)
	case len(in.fields) == 0:
		return constantBranch(entries, in.text)
	}
	return k.mapBranches(entries, in.fields[0])
}

func isRegexEntry(v *directive) bool { return strings.HasPrefix(v.name, "~") }

func constantBranch(entries []*directive, text string) ([]branch, bool) {
	for _, v := range entries {
		if strings.EqualFold(v.name, text) {
			return []branch{{everything, v.arg(0)}}, true
		}
	}
	// nginx tries no regular expression on an empty value.
	return nil, text == "" || !slices.ContainsFunc(entries, isRegexEntry)
}

// mapBranches puts strings before regular expressions, as nginx does.
func (k *keyReader) mapBranches(entries []*directive, field string) (branches []branch, ok bool) {
	var results []string
	inputs := map[string][]string{}
	for _, v := range entries {
		if k.spend(len(v.name)+len(v.arg(0))) && !isRegexEntry(v) && v.name != "" {
			results, inputs[v.arg(0)] = append(results, v.arg(0)), append(inputs[v.arg(0)], v.name)
		}
	}
	for _, result := range distinct(results) {
		fitting, ok := k.equal(k.at, field, inputs[result]...)
		if branches = append(branches, branch{fitting, result}); !ok {
			return nil, false
		}
	}
	for _, v := range slices.DeleteFunc(slices.Clone(entries), func(v *directive) bool { return !isRegexEntry(v) }) {
		fitting, ok := k.fittingRegex(field, v.name)
		captures := strings.Contains(v.name, "(") && strings.Contains(v.arg(0), "$") && variableFields[variableName(v.arg(0))] == ""
		if branches = append(branches, branch{fitting, v.arg(0)}); !ok || captures {
			return nil, false
		}
	}
	return branches, true
}

// fittingRegex reports false unless a plan can say exactly what a map's entry does.
func (k *keyReader) fittingRegex(field, entry string) (region, bool) {
	if found := methodList.FindStringSubmatch(entry); field == fieldMethod && found != nil {
		return k.equal(k.at, field, strings.Split(found[1], "|")...)
	}
	regex := k.readRegex(strings.TrimLeft(entry, "~*"))
	fitting, ok := k.paths(regex.patterns...)
	return fitting, ok && field == fieldEndpoint && !regex.loose && !regex.floating && !regex.partial
}

// geoBranches puts the narrowest networks first.
func (k *keyReader) geoBranches(entries []*directive, in keyCase) (branches []branch, ok bool) {
	if !slices.Equal(in.fields, []string{fieldIP}) {
		return nil, false
	}
	parsed := map[*directive]netip.Prefix{}
	for _, v := range entries {
		if parsed[v], ok = parseNetwork(v.name); !ok {
			return nil, false
		}
	}
	slices.SortStableFunc(entries, func(a, b *directive) int { return cmp.Compare(parsed[b].Bits(), parsed[a].Bits()) })
	for _, v := range entries {
		if len(branches) == 0 || branches[len(branches)-1].result != v.arg(0) {
			branches = append(branches, branch{where(fieldIP, inNetwork), v.arg(0)})
		}
		last := &branches[len(branches)-1].conditions[0]
		last.values = append(last.values, parsed[v].String())
	}
	return branches, true
}
