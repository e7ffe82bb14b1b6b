package planfile

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// PlansFolder is where an export puts the plans, one to a file.
const PlansFolder = "plans"

var extensions = []string{".yaml", ".yml", ".json"}

// readPath refuses a path without objects, which is more often a typing mistake than a wish to have none.
func (r *reader) readPath(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		return r.readNamedFile(path)
	}
	if err := r.readRecordAbove(path); err != nil {
		return err
	}
	problems := len(r.problems)
	count, err := r.readFolder(path)
	if err == nil && count == 0 && len(r.problems) == problems {
		return fmt.Errorf("%s: the folder has nothing to apply in any .yaml, .yml or .json file", path)
	}
	return err
}

func (r *reader) readNamedFile(path string) error {
	folder := filepath.Dir(path)
	if _, err := r.readRecord(folder); err != nil {
		return err
	}
	if err := r.readRecordAbove(folder); err != nil || filepath.Base(path) == RecordName {
		return err
	}
	count, err := r.readFile(path)
	if err == nil && count == 0 && r.plansOnly {
		return fmt.Errorf("%s: the file holds no plan", path)
	}
	return err
}

// readFolder follows links, and passes over hidden names such as .git.
func (r *reader) readFolder(folder string) (count int, err error) {
	target, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return 0, err
	}
	if slices.Contains(r.inside, target) {
		return 0, fmt.Errorf("%s: the link leads back to a folder that it is in", folder)
	}
	r.inside = append(r.inside, target)
	defer func() { r.inside = r.inside[:len(r.inside)-1] }()
	return r.readEntries(folder)
}

func (r *reader) readEntries(folder string) (count int, err error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return 0, err
	}
	kinds, err := r.readRecord(folder)
	if err != nil {
		return 0, err
	}
	r.Export.Kinds = append(r.Export.Kinds, kinds...)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			found, err := r.readEntry(filepath.Join(folder, entry.Name()))
			r.note(err)
			count += found
		}
	}
	return count, nil
}

func (r *reader) readEntry(path string) (count int, err error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return 0, err
	case info.IsDir():
		return r.readFolder(path)
	case slices.Contains(extensions, strings.ToLower(filepath.Ext(path))):
		return r.readFile(path)
	}
	return 0, nil
}

// readRecordAbove lets an export's plans be applied by themselves.
func (r *reader) readRecordAbove(folder string) error {
	whole, err := filepath.Abs(folder)
	if err == nil && filepath.Base(whole) == PlansFolder {
		_, err = r.readRecord(filepath.Dir(whole))
	}
	return err
}

// readRecord returns the kinds that were exported whole to a folder.
func (r *reader) readRecord(folder string) ([]Kind, error) {
	if kinds, read := r.records[folder]; read {
		return kinds, nil
	}
	record, err := ReadExport(folder)
	r.records[folder] = record.Kinds
	for kind, objects := range record.Objects {
		for name, exported := range objects {
			if exported.UpdatedAt.After(r.Export.Objects[kind][name].UpdatedAt) {
				r.Export.Set(kind, name, exported)
			}
		}
	}
	return record.Kinds, err
}
