package testserver

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Debian keeps PostgreSQL's server programs off PATH.
const debianPostgresFolders = "/usr/lib/postgresql/*/bin"

type postgres struct {
	dir       string
	port      string
	account   *syscall.Credential // nil: the current user
	process   *process
	databases atomic.Int64
}

func startPostgres() (*postgres, error) {
	initdb, err := findProgram("initdb", debianPostgresFolders)
	if err != nil {
		return nil, err
	}
	p := &postgres{}
	if err = p.makeFolder(); err == nil {
		err = p.start(initdb)
	}
	if err != nil {
		_ = os.RemoveAll(p.dir)
		return nil, err
	}
	return p, nil
}

// makeFolder also picks the account that owns it, since PostgreSQL refuses to run as root.
func (p *postgres) makeFolder() (err error) {
	if os.Geteuid() != 0 {
		p.dir, err = os.MkdirTemp("", "headgate-postgres-")
		return err
	}
	if p.account, err = unprivilegedAccount(); err != nil {
		return err
	}
	// Root's own TMPDIR may be closed to that account.
	if p.dir, err = os.MkdirTemp("/tmp", "headgate-postgres-"); err != nil {
		return err
	}
	return os.Chown(p.dir, int(p.account.Uid), int(p.account.Gid))
}

func unprivilegedAccount() (*syscall.Credential, error) {
	account, err := user.Lookup("postgres")
	if err != nil {
		account, err = user.Lookup("nobody")
	}
	if err != nil {
		return nil, fmt.Errorf("find an account to run PostgreSQL: %w", err)
	}
	uid, err := strconv.Atoi(account.Uid)
	if err != nil {
		return nil, err
	}
	gid, err := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, err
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

func (p *postgres) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: p.account}
	return cmd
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
	_ = os.RemoveAll(p.dir) // a leftover temporary folder is no reason to fail tests
}
