package testserver

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Debian keeps PostgreSQL's server programs off PATH.
const debianPostgresFolders = "/usr/lib/postgresql/*/bin"

type postgres struct {
	serverFolder
	port      string
	process   *process
	databases atomic.Int64
}

func startPostgres() (*postgres, error) {
	initdb, err := findProgram("initdb", debianPostgresFolders)
	if err != nil {
		return nil, err
	}
	p := &postgres{}
	if p.serverFolder, err = newServerFolder("postgres"); err == nil {
		err = p.start(initdb)
	}
	if err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

func (p *postgres) start(initdb string) error {
	// The server must be of initdb's version, so it is taken from the same folder.
	initdb, err := filepath.EvalSymlinks(initdb)
	if err != nil {
		return err
	}
	server := filepath.Join(filepath.Dir(initdb), "postgres")
	output, err := p.command(initdb, "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8",
		"--locale=C", "--no-sync").CombinedOutput()
	if err != nil {
		return fmt.Errorf("initdb: %w:\n%s", err, output)
	}
	return onFreePort(func(port string) (err error) {
		p.port = port
		// SIGQUIT is the fastest stop that still ends the server's children and frees its shared memory.
		p.process, err = startProcess(p.command(server, "-D", "data", "-h", loopback, "-p", port, "-k", "",
			"-c", "fsync=off", "-c", "synchronous_commit=off", "-c", "full_page_writes=off",
			"-c", "max_connections=300", "-c", "shared_buffers=32MB"), syscall.SIGQUIT)
		return err
	})
}

func (p *postgres) createDatabase() (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, p.url("postgres"))
	if err != nil {
		return "", err
	}
	defer conn.Close(ctx)
	name := "test_" + strconv.FormatInt(p.databases.Add(1), 10)
	_, err = conn.Exec(ctx, "CREATE DATABASE "+name+" TEMPLATE template0")
	return p.url(name), err
}

func (p *postgres) url(database string) string {
	return "postgres://postgres@" + net.JoinHostPort(loopback, p.port) + "/" + database + "?sslmode=disable"
}

func (p *postgres) stop() {
	p.process.stop()
	p.remove()
}
