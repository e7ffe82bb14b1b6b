package planimport

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/headgate-quota/headgate/internal/quota/plan"
	"github.com/headgate-quota/headgate/internal/wire"
)

// zoneUse is the locations that count in one zone. They share its counters, whatever burst each of them allows.
type zoneUse struct {
	zoneKey
	// number orders the uses that begin on one line.
	number int
	// limits has the directive for each outcome that uses the zone, and first is the earliest of them.
	limits map[int]*directive
	first  *directive
}

type zoneKey struct {
	kind, zone string
	shadow     bool
	// server is set if the zone's key has $server_name in it.
	server string
}

// room is how many requests a limit lets in at once, and how many of those must wait.
type room struct{ all, waiting int64 }

func (r *nginxReader) addLimits(list []choice) {
	uses := r.zoneUses()
	inOrder := func(a, b *zoneUse) int {
		return cmp.Or(a.first.at.compare(b.first.at), cmp.Compare(a.number, b.number))
	}
	for _, use := range slices.SortedFunc(maps.Values(uses), inOrder) {
		enforced := use.zoneKey
		if enforced.shadow = false; use.shadow && uses[enforced] != nil {
			r.note(use.first.at, "the zone %s is a dry run here and enforced elsewhere. nginx counts both together, and the plan apart", short(use.zone))
		}
		if r.spend(len(r.scopes)) {
			r.addZone(use, list)
		}
	}
}

func (r *nginxReader) zoneUses() map[zoneKey]*zoneUse {
	uses, perServer := map[zoneKey]*zoneUse{}, map[string]bool{}
	for outcome, s := range r.scopes {
		for i := 0; i < len(s.limits) && r.spend(2*stepsToKeep); i++ {
			v := s.limits[i]
			key := zoneKey{kind: v.name, zone: zoneOf(v), shadow: s.dryRun[v.name]}
			if _, known := perServer[key.zone]; !known {
				reader, _ := r.keyOf(key, v)
				perServer[key.zone] = reader.usesServer
			}
			if perServer[key.zone] {
				key.server = s.server
			}
			if uses[key] == nil {
				uses[key] = &zoneUse{key, len(uses), map[int]*directive{}, v}
			}
			if earlier := uses[key].limits[outcome]; earlier != nil {
				r.note(earlier.at, "this block uses the zone %s again, and only its last use is taken", short(key.zone))
			}
			if uses[key].limits[outcome] = v; v.at.compare(uses[key].first.at) < 0 {
				uses[key].first = v
			}
		}
	}
	return uses
}

// keyOf takes a zone that it does not know to be by address, as nearly all are.
func (r *nginxReader) keyOf(key zoneKey, v *directive) (*keyReader, []keyCase) {
	reader, expression := &keyReader{nginxReader: r, at: v.at, server: key.server}, "$binary_remote_addr"
	if zone := r.zones[key.zone]; zone != nil {
		zone.taken, reader.at = true, zone.at
		r.spend(len(zone.args))
		// Tengine takes several words as one key.
		isOption := func(arg string) bool {
			return strings.HasPrefix(arg, "zone=") || strings.HasPrefix(arg, "rate=") || arg == "sync"
		}
		expression = strings.Join(slices.DeleteFunc(slices.Clone(zone.args), isOption), "")
	}
	if r.spend(stepsToScan*len(expression)) && placeholder.MatchString(variable.ReplaceAllString(expression, "")) {
		r.note(reader.at, "the key %s is a placeholder, and is taken to be the client's address", short(expression))
		expression = "$binary_remote_addr"
	}
	return reader, reader.casesOf(expression)
}

func (r *nginxReader) addZone(use *zoneUse, list []choice) {
	rooms, outcomes := r.roomsOf(use)
	spec, allowances, ok := r.specOf(use, rooms)
	if !ok {
		return
	}
	if use.shadow {
		spec.Mode = "shadow"
	}
	list = r.selecting(list, func(outcome int) int { return outcomes[outcome] })
	before := len(r.rules)
	_, cases := r.keyOf(use.zoneKey, use.first)
	keys, keyChoices := keysOf(cases)
	for i, key := range keys {
		if r.err != nil {
			return
		}
		title := strings.TrimSpace(use.zone + " " + use.server)
		if len(keys) > 1 {
			title += " by " + strings.ReplaceAll(strings.Join(append(slices.Clip(key.fields), key.text), " "), attrPrefix, "")
		}
		spec.By = key.fields
		r.add(rule{at: use.first.at, title: title, spec: spec}, r.narrow(list, r.withOutcome(keyChoices, i+1)), allowances...)
	}
	if len(r.rules) == before {
		r.leaveOut(use.first.at, "the zone %s limits nothing: its key is always empty, or other locations take all its requests", short(use.zone))
	}
}

// keysOf lists the different keys that are not empty. A check whose outcome is n has keys[n-1].
func keysOf(cases []keyCase) (keys []keyCase, choices []choice) {
	outcomes := map[string]int{}
	for _, c := range cases {
		identity := fmt.Sprintf("%q %q", c.text, c.fields)
		if outcomes[identity] == leftAlone && (c.text != "" || len(c.fields) > 0) {
			keys = append(keys, c)
			outcomes[identity] = len(keys)
		}
		choices = append(choices, choice{c.region, outcomes[identity]})
	}
	return keys, choices
}

// roomsOf lists the different rooms of a zone. outcomes turns a location's outcome into 1 + the index of its room.
func (r *nginxReader) roomsOf(use *zoneUse) (rooms []room, outcomes map[int]int) {
	outcomes = map[int]int{}
	for outcome := range r.scopes {
		v := use.limits[outcome]
		if !r.spend(1+len(rooms)) || v == nil {
			continue
		}
		if own, ok := r.roomOf(v); ok {
			if !slices.Contains(rooms, own) {
				rooms = append(rooms, own)
			}
			outcomes[outcome] = slices.Index(rooms, own) + 1
		}
	}
	return rooms, outcomes
}

func (r *nginxReader) roomOf(v *directive) (room, bool) {
	if v.name == limitConn {
		connections, ok := r.whole(v.at, "the number of connections", v.arg(1))
		return room{all: connections}, ok
	}
	values := map[string]int64{}
	for _, arg := range v.args {
		name, text, _ := strings.Cut(arg, "=")
		switch name {
		case "zone", "nodelay":
		case "burst", "delay":
			var ok bool
			if values[name], ok = r.whole(v.at, name, text); !ok {
				return room{}, false
			}
		default:
			r.leaveOut(v.at, "limit_req has %s, which is not zone, burst, delay or nodelay", short(arg))
			return room{}, false
		}
	}
	// burst does not count the request that is being served.
	if slices.Contains(v.args, "nodelay") {
		return room{all: values["burst"] + 1}, true
	}
	return room{values["burst"] + 1, max(values["burst"]-values["delay"], 0)}, true
}

func (r *nginxReader) specOf(use *zoneUse, rooms []room) (spec plan.RuleSpec, allowances []plan.Allowance, ok bool) {
	zone := r.zones[use.zone]
	switch {
	case len(rooms) == 0:
		return spec, nil, false
	case use.kind == limitConn:
		if zone == nil {
			r.note(use.first.at, "the zone %s is not defined in what was read, and is taken to be by address", short(use.zone))
		}
		for _, room := range rooms {
			allowances = append(allowances, plan.Allowance{Limit: count(room.all)})
		}
		return slots(0), allowances, true
	case zone == nil:
		r.leaveOut(use.first.at, "the zone %s is not defined in what was read, so its rate is unknown. Import the main file, or both files", short(use.zone))
		return spec, nil, false
	}
	return r.bucketOf(use, zone, rooms)
}

func (r *nginxReader) bucketOf(use *zoneUse, zone *directive, rooms []room) (spec plan.RuleSpec, allowances []plan.Allowance, ok bool) {
	rate, period, ok := r.rateOf(zone)
	if !ok {
		return spec, nil, false
	}
	// A rule has one max_wait. With the shortest queue, and the rest of each room as burst, the same requests pass.
	queue := slices.MinFunc(rooms, func(a, b room) int { return cmp.Compare(a.waiting, b.waiting) }).waiting
	if spec = per(rate, wire.Duration(period)); queue > 0 {
		spec.MaxWait = timeFor(queue, rate, period)
	}
	for _, room := range rooms {
		if allowances = append(allowances, plan.Allowance{Limit: spec.Limit, Burst: count(room.all - queue)}); room.waiting > queue {
			r.note(use.first.at, "the locations of the zone %s queue different numbers of requests, and a rule has one max_wait. "+
				"The same requests pass, but some wait less than in nginx, or not at all", short(use.zone))
		}
	}
	return spec, allowances, true
}

// timeFor rounds up, to milliseconds unless that could make room for one more request.
func timeFor(requests, rate int64, period time.Duration) *wire.Duration {
	unit := time.Millisecond
	if period/time.Duration(rate) < 100*time.Millisecond {
		unit = time.Microsecond
	}
	return duration(math.Ceil(float64(requests)*float64(period/unit)/float64(rate)), unit)
}

func (r *nginxReader) rateOf(zone *directive) (rate int64, period time.Duration, ok bool) {
	words := strings.Join(zone.args, " ")
	if !r.spend(stepsToScan * len(words)) {
		return 0, 0, false
	}
	text, given := zone.option("rate")
	if !given && placeholder.MatchString(words) {
		r.leaveOut(zone.at, "the rate of the zone %s is a placeholder. Put it in, and import again", short(zoneOf(zone)))
		return 0, 0, false
	}
	text, perMinute := strings.CutSuffix(r.filled(zone.at, "rate", text), "r/m")
	if rate, ok = r.whole(zone.at, "the rate before r/s or r/m", strings.TrimSuffix(text, "r/s")); ok && rate == 0 {
		r.fail(zone.at, "the rate must be at least 1")
	}
	if !perMinute {
		return rate, time.Second, rate > 0
	}
	// nginx keeps a rate in whole thousandths of a request a second.
	if kept := float64(rate * 1000 / 60); rate > 0 && kept < 0.99*float64(rate)*1000/60 {
		r.note(zone.at, "nginx rounds %dr/m down to one request in %.1f s. The plan has the rate as it is written", rate, 1000/kept)
	}
	return rate, time.Minute, rate > 0
}
