package planimport

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// includer finds the files that one main file includes.
type includer struct {
	*draft
	// folder is the main file's. nginx takes every relative include from there, whichever file has it.
	folder string
	// dump has the files in the output of nginx -T, by their paths. If there is one, the disk is not read.
	dump []dumped
	// reading are the files whose includes lead to the present one, and read all that were included at some time.
	reading, read map[string]bool
}

type dumped struct {
	path string
	source
}

var (
	dumpHeading = regexp.MustCompile(`^# configuration file (.+):\n?$`)
	// stockFiles come with nginx or Certbot and hold no limits, so nobody need hear that they are missing.
	stockFiles = regexp.MustCompile(`(^|/)(mime\.types|\w+_params|fastcgi(-php)?\.conf|koi-\w+|win-utf|options-ssl-nginx\.conf|modules(-enabled)?/\*\.conf)$`)
	// siteFolders hold parts of the settings, whose includes are relative to the folder above.
	siteFolders = []string{"sites-available", "sites-enabled", "conf.d"}
	// usualFolders are where nginx keeps its files. A copy of them elsewhere still names these.
	usualFolders = regexp.MustCompile(`^(/etc/nginx|/usr/local/etc/nginx|/usr/local/(openresty/)?nginx/conf)/`)
)

// directivesOf joins the files. One that an earlier one has included is not read again.
func (d *draft) directivesOf(files []source) (all []*directive) {
	read := map[string]bool{}
	for _, file := range files {
		in := includer{draft: d, dump: splitDump(file), reading: map[string]bool{}, read: read}
		path := file.name
		if in.dump != nil {
			path, file = in.dump[0].path, in.dump[0].source
		}
		if in.folder = filepath.Dir(path); slices.Contains(siteFolders, filepath.Base(in.folder)) {
			in.folder = filepath.Dir(in.folder)
		}
		if !read[in.identity(path)] {
			all = append(all, in.enter(path, file, 0)...)
		}
	}
	return all
}

func splitDump(file source) (dump []dumped) {
	offset, start, number := 0, 0, 0
	for line := range strings.Lines(file.text) {
		offset, number = offset+len(line), number+1
		if heading := dumpHeading.FindStringSubmatch(line); heading != nil {
			dump, start = append(dump, dumped{heading[1], source{file.name, "", number}}), offset
		} else if dump != nil {
			dump[len(dump)-1].text = file.text[start:offset]
		} else if strings.ContainsAny(line, ";{") {
			return nil
		}
	}
	return dump
}

func (in *includer) usesDisk() bool { return in.onDisk && in.dump == nil }

// identity is the same for all paths to one file.
func (in *includer) identity(path string) string {
	if in.usesDisk() {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		if target, err := filepath.EvalSymlinks(path); err == nil {
			path = target
		}
	}
	return path
}

func (in *includer) enter(path string, file source, depth int) []*directive {
	identity := in.identity(path)
	in.reading[identity], in.read[identity] = true, true
	defer delete(in.reading, identity)
	return in.parse(file, depth)
}

func (in *includer) include(v *directive, depth int) (block []*directive) {
	if !in.spend(stepsToWrite + len(in.dump)) {
		return nil
	}
	files := in.find(v)
	switch {
	case len(files) > 0 || stockFiles.MatchString(v.arg(0)):
	case in.usesDisk():
		in.note(v.at, "the include %s is missing, so any limits and locations in it are not imported", short(v.args...))
	case in.dump == nil:
		in.note(v.at, "the include %s is not read, so any limits and locations in it are not imported. The output of nginx -T has them all", short(v.args...))
	}
	for _, file := range files {
		if in.reading[in.identity(file.path)] {
			in.note(v.at, "%s includes itself, and is read once", short(file.path))
			continue
		}
		block = append(block, in.enter(file.path, file.source, depth)...)
	}
	return block
}

func (in *includer) find(v *directive) []dumped {
	pattern := v.arg(0)
	if usual := usualFolders.FindString(pattern); usual != "" && in.usesDisk() && !strings.HasPrefix(in.identity(in.folder)+"/", usual) {
		pattern = strings.TrimPrefix(pattern, usual)
	}
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(in.folder, pattern)
	}
	if in.usesDisk() {
		return in.findOnDisk(v.at, pattern)
	}
	return slices.DeleteFunc(slices.Clone(in.dump), func(file dumped) bool {
		if !in.spend(1 + len(pattern)*len(file.path)/64) {
			return true
		}
		fits, _ := filepath.Match(pattern, file.path) // a malformed pattern fits nothing
		return !fits
	})
}

func (in *includer) findOnDisk(at place, pattern string) (files []dumped) {
	paths, _ := filepath.Glob(pattern) // a malformed pattern is reported as missing
	for _, path := range paths {
		hidden := strings.HasPrefix(filepath.Base(path), ".") && !strings.HasPrefix(filepath.Base(pattern), ".")
		if info, err := os.Stat(path); hidden || err == nil && !info.Mode().IsRegular() {
			continue
		}
		file, err := in.load(path)
		if err != nil {
			in.note(at, "an include cannot be read, so any limits and locations in it are not imported: %v", err)
			continue
		}
		files = append(files, dumped{path, file})
	}
	return files
}
