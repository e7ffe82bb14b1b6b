package memstore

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

	"github.com/headgate-quota/headgate/internal/limiter"
	"github.com/headgate-quota/headgate/internal/limiter/algorithm"
)

// A file is fileMagic, a version byte, entries, and a CRC-32C of all that.
const (
	fileMagic = "headgate counters\n"
	// Version 2 adds kinds of entry, and is otherwise version 1.
	fileVersion = 2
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
func (s *Store) Load(path string) error {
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
	for c, now := (&algorithm.Codec{Data: entries, Reading: true}), s.now().UnixMicro(); len(c.Data) > 0; {
		if s.loadEntry(c, now); c.Broken {
			return ErrDamagedFile
		}
	}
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

func (s *Store) loadEntry(c *algorithm.Codec, now int64) {
	var id limiter.ID
	var loaded entry
	if loaded.code(c, &id); c.Broken {
		return
	}
	shard := &s.shards[s.shardOf(id)]
	shard.mu.Lock()
	defer shard.mu.Unlock()
	shard.remove(id) // one that was dropped and added again during the save is there twice
	if loaded.Times().Expires > now {
		shard.insert(id, loaded)
	}
}

// Save replaces the file at path, unless nothing has changed since the last Save. Checks go on
// meanwhile. Calls must not overlap.
func (s *Store) Save(path string) error {
	if !s.unsaved.Swap(false) {
		return nil
	}
	err := replaceFile(path, s.writeTo)
	if err != nil {
		s.unsaved.Store(true)
	}
	return err
}

func (s *Store) writeTo(file io.Writer) error {
	sum := crc32.New(castagnoli)
	out, c := io.MultiWriter(file, sum), &algorithm.Codec{Data: append([]byte(fileMagic), fileVersion)}
	flush := func() error {
		_, err := out.Write(c.Data)
		c.Data = c.Data[:0]
		return err
	}
	for i := range s.shards {
		if err := s.shards[i].encode(c, flush); err != nil {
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
func (s *shard) encode(c *algorithm.Codec, flush func() error) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entries := range []*table{&s.durable, &s.ordinary} {
		for id, e := range *entries {
			if e.code(c, &id); len(c.Data) >= bytesPerTurn {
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
