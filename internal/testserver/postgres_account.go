package testserver

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// serverFolder is where PostgreSQL or PgBouncer runs, and as whom: both refuse to run as root.
type serverFolder struct {
	dir     string
	account *syscall.Credential // nil: the current user
}

func newServerFolder(server string) (f serverFolder, err error) {
	prefix := "headgate-" + server + "-"
	if os.Geteuid() != 0 {
		f.dir, err = os.MkdirTemp("", prefix)
		return f, err
	}
	if f.account, err = unprivilegedAccount(); err != nil {
		return f, err
	}
	// Root's own TMPDIR may be closed to that account.
	if f.dir, err = os.MkdirTemp("/tmp", prefix); err != nil {
		return f, err
	}
	return f, os.Chown(f.dir, int(f.account.Uid), int(f.account.Gid))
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

func (f serverFolder) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = f.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: f.account}
	return cmd
}

func (f serverFolder) remove() {
	_ = os.RemoveAll(f.dir) // a leftover temporary folder is no reason to fail tests
}
