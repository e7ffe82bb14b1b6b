package limiter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// A file is fileMagic, a version byte, entries, and a CRC-32C of all that.
const (
	fileMagic   = "headgate counters\n"
	fileVersion = 1
	// bytesPerTurn is how much is encoded before a shard's lock is let go.
	bytesPerTurn = 8 << 10
)

// The reasons for which Load refuses a file that it could read.
var (
	ErrDamagedFile = errors.New("the file is damaged")
	ErrLaterFile   = errors.New("the file was written by a later version of Headgate")
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Load fills a new store from the file that Save wrote. If there is no file, it stays empty.
func (m *Memory) Load(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	entries, err := unwrapFile(data)
	if err != nil {
		return err
	}
	for c, now := (&codec{data: entries, reading: true}), m.now().UnixMicro(); len(c.data) > 0; {
		if !m.loadEntry(c, now) {
			return ErrDamagedFile
		}
	}
	m.takeUnsaved()
	return nil
}

func unwrapFile(data []byte) (entries []byte, err error) {
	rest, ours := bytes.CutPrefix(data, []byte(fileMagic))
	if !ours || len(rest) < 1+crc32.Size {
		return nil, ErrDamagedFile
	}
	if version := rest[0]; version > fileVersion {
		return nil, fmt.Errorf("%w (format %d; this one reads %d)", ErrLaterFile, version, fileVersion)
	}
	end := len(data) - crc32.Size
	if crc32.Checksum(data[:end], castagnoli) != binary.BigEndian.Uint32(data[end:]) {
		return nil, ErrDamagedFile
	}
	return data[len(fileMagic)+1 : end], nil
}

func (m *Memory) loadEntry(c *codec, now int64) (whole bool) {
	var head [2]byte
	var id ID
	c.raw(head[:])
	c.raw(id[:])
	s, kind := &m.shards[head[0]], head[1]
	loaded := blankEntry(kind)
	if loaded == nil {
		return false
	}
	if c.entry(loaded); c.short {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remove(id) // one that was dropped and added again during the save is there twice
	if loaded.times().expires > now {
		s.insert(id, loaded, kind == kindQuota)
	}
	return true
}

// Save replaces the file at path, unless nothing has changed since the last Save or Load. Checks go on
// meanwhile. Calls must not overlap.
func (m *Memory) Save(path string) error {
	if !m.takeUnsaved() {
		return nil
	}
	err := replaceFile(path, m.writeTo)
	if err != nil {
		s := m.lock(Scope{})
		s.unsaved = true
		s.mu.Unlock()
	}
	return err
}

func (m *Memory) takeUnsaved() (unsaved bool) {
	for i := range m.shards {
		s := &m.shards[i]
		s.mu.Lock()
		unsaved, s.unsaved = unsaved || s.unsaved, false
		s.mu.Unlock()
	}
	return unsaved
}

func (m *Memory) writeTo(file io.Writer) error {
	sum := crc32.New(castagnoli)
	out, c := io.MultiWriter(file, sum), &codec{data: append([]byte(fileMagic), fileVersion)}
	flush := func() error {
		_, err := out.Write(c.data)
		c.data = c.data[:0]
		return err
	}
	for i := range m.shards {
		if err := m.shards[i].encode(byte(i), c, flush); err != nil {
			return err
		}
	}
	if err := flush(); err != nil {
		return err
	}
	_, err := file.Write(sum.Sum(nil))
	return err
}

// encode takes the lock itself, and lets go of it for each flush.
func (s *shard) encode(index byte, c *codec, flush func() error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, quota := range []bool{true, false} {
		for id, e := range s.table(quota) {
			c.data = append(append(c.data, index, kindOf(e, quota)), id[:]...)
			c.entry(e)
			if len(c.data) >= bytesPerTurn {
				s.mu.Unlock()
				runtime.Gosched()
				err = flush()
				s.mu.Lock()
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// replaceFile leaves the old file or the new one, whenever the process or the power stops. The draft
// has a fixed name, so that crashes do not pile up drafts.
func replaceFile(path string, write func(io.Writer) error) error {
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	// Windows cannot sync a folder.
	if err := os.Rename(draft.Name(), path); err != nil || runtime.GOOS == "windows" {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
