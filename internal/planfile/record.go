package planfile

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
)

// RecordName is the file in which an export describes itself. It is apart from the objects' files, since it must
// outlast an object that is taken out of them, and hidden, so that a pattern such as plans/* does not match it.
const RecordName = ".headgate-export"

// Export is the record of an export.
type Export struct {
	// Kinds were exported whole, so one that the files no longer have was removed on purpose.
	Kinds []Kind `json:"kinds,omitempty"`
	// Files were written by the export, and the next one may replace or remove them. Their paths have forward slashes.
	Files   []string                     `json:"files,omitempty"`
	Objects map[Kind]map[string]Exported `json:"objects,omitempty"`
}

// Exported is how a plan or an owner stood in an export.
type Exported struct {
	UpdatedAt time.Time `json:"updated_at"`
	// Had is the digests of its blocks and overrides, with spaces between them.
	Had string `json:"had,omitzero"`
}

// Set records an object.
func (e *Export) Set(kind Kind, name string, exported Exported) {
	if e.Objects == nil {
		e.Objects = map[Kind]map[string]Exported{}
	}
	if e.Objects[kind] == nil {
		e.Objects[kind] = map[string]Exported{}
	}
	e.Objects[kind][name] = exported
}

// Encode gives the text of the record's file.
func (e *Export) Encode() ([]byte, error) { return encodeJSON(e) }

// ReadExport is empty for a folder that nothing was exported to.
func ReadExport(folder string) (record Export, err error) {
	path := filepath.Join(folder, RecordName)
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	if err == nil {
		err = json.Unmarshal(text, &record)
	}
	if err != nil {
		return Export{}, fmt.Errorf("%s cannot be read; restore it, or delete it and export again: %w", path, err)
	}
	return record, nil
}
