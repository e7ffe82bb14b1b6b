package plansync

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/headgate-quota/headgate/internal/planfile"
)

// file has a path within its folder, with forward slashes.
type file struct {
	path string
	text []byte
}

// replaceFolder is writeFolder that also removes what is left of the export before, or the next apply would bring
// back a plan that has been deleted. It leaves all other files alone.
func replaceFolder(dir string, files []file, record *planfile.Export, force bool, out io.Writer) error {
	earlier, err := planfile.ReadExport(dir)
	if err != nil {
		return err
	}
	var foreign []string
	for _, f := range files {
		record.Files = append(record.Files, f.path)
		if text, err := os.ReadFile(filepath.Join(dir, f.path)); err == nil && !slices.Contains(earlier.Files, f.path) && !slices.Equal(text, f.text) {
			foreign = append(foreign, f.path)
		}
	}
	if len(foreign) > 0 && !force {
		return fmt.Errorf("nothing was written, because %s has files that no export wrote: %s; choose another folder, or add --force to replace them", dir, some(foreign))
	}
	if err := writeFolder(dir, files, record, out); err != nil {
		return err
	}
	for _, left := range earlier.Files {
		if slices.Contains(record.Files, left) || !isPlanFile(left) {
			continue
		}
		path := filepath.Join(dir, left)
		if err := os.Remove(path); err == nil {
			fmt.Fprintf(out, "%s: removed, since the server has no such plan\n", path)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// isPlanFile keeps a record that has been edited from naming any other file for removal.
func isPlanFile(path string) bool {
	name, inFolder := strings.CutPrefix(path, planfile.PlansFolder+"/")
	return inFolder && planfile.ValidateName(strings.TrimSuffix(name, ".yaml")) == nil
}

// writeFolder writes the record last, so that it never says that the files had what they did not get.
func writeFolder(dir string, files []file, record *planfile.Export, out io.Writer) error {
	for _, f := range files {
		path := filepath.Join(dir, f.path)
		if err := writeFile(path, f.text); err != nil {
			return err
		}
		fmt.Fprintln(out, path)
	}
	text, err := record.Encode()
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, planfile.RecordName), text)
}

// writeFile leaves the old file if it fails. Half a list of owners would be valid, and --prune would delete the rest.
func writeFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	unfinished := path + ".unfinished"
	if err := os.WriteFile(unfinished, text, 0o666); err != nil {
		return errors.Join(err, os.RemoveAll(unfinished))
	}
	return os.Rename(unfinished, path)
}
