package load

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"
)

// patience turns a server that hangs into an error.
const patience = 30 * time.Second

// conn is a minimal HTTP/1.1 client. net/http's costs about as much CPU as the servers under test,
// which would flatten the differences between them.
type conn struct {
	net.Conn
	reader *bufio.Reader
	body   []byte
}

func dial(address string) (*conn, error) {
	socket, err := net.DialTimeout("tcp", address, patience)
	if err != nil {
		return nil, err
	}
	return &conn{Conn: socket, reader: bufio.NewReaderSize(socket, 16<<10)}, nil
}

// exchange sends a request and reads its answer. The body is valid until the next exchange.
func (c *conn) exchange(request []byte, now time.Time) (status int, body []byte, err error) {
	if err := c.SetDeadline(now.Add(patience)); err != nil {
		return 0, nil, err
	}
	if _, err := c.Write(request); err != nil {
		return 0, nil, err
	}
	if status, err = c.readStatus(); err != nil {
		return 0, nil, err
	}
	length, err := c.readHeaders()
	if err != nil {
		return 0, nil, err
	}
	c.body = c.body[:0]
	if length == chunked {
		err = c.readChunks()
	} else {
		err = c.readBody(length)
	}
	return status, c.body, err
}

func (c *conn) readLine() ([]byte, error) {
	line, err := c.reader.ReadSlice('\n')
	return bytes.TrimSpace(line), err
}

func (c *conn) readStatus() (int, error) {
	line, err := c.readLine()
	if err != nil {
		return 0, err
	}
	rest, ok := bytes.CutPrefix(line, []byte("HTTP/1.1 "))
	if !ok || len(rest) < 3 {
		return 0, fmt.Errorf("not an HTTP/1.1 answer: %q", line)
	}
	return strconv.Atoi(string(rest[:3]))
}

// chunked is the length of a body that states none: on a kept-alive connection it comes in chunks.
const chunked = -1

func (c *conn) readHeaders() (length int, err error) {
	const name = "Content-Length:"
	length = chunked
	for {
		line, err := c.readLine()
		if err != nil || len(line) == 0 {
			return length, err
		}
		if len(line) > len(name) && bytes.EqualFold(line[:len(name)], []byte(name)) {
			if length, err = parseLength(line[len(name):], 10); err != nil {
				return 0, err
			}
		}
	}
}

func (c *conn) readChunks() error {
	for {
		line, err := c.readLine()
		if err != nil {
			return err
		}
		length, err := parseLength(line, 16)
		if err != nil {
			return err
		}
		if err := c.readBody(length); err != nil {
			return err
		}
		if _, err := c.readLine(); err != nil || length == 0 {
			return err
		}
	}
}

func (c *conn) readBody(length int) error {
	start := len(c.body)
	c.body = slices.Grow(c.body, length)[:start+length]
	_, err := io.ReadFull(c.reader, c.body[start:])
	return err
}

func parseLength(text []byte, base int) (int, error) {
	length, err := strconv.ParseUint(string(bytes.TrimSpace(text)), base, 31)
	return int(length), err
}
