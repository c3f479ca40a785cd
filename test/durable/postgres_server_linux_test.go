package durable_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/ordain-go/ordain/machine/durable"
	"github.com/ordain-go/ordain/machine/durable/postgres"
)

var postgresKind = backendKind{
	name: "postgres",
	createStore: func(t testing.TB) string {
		server, err := getSharedPostgres()
		return requirePostgres(t, server, err).createDatabase(t)
	},
	createRestartableStore: func(t testing.TB) (string, func()) {
		server, err := startPostgres()
		t.Cleanup(requirePostgres(t, server, err).remove)
		return server.createDatabase(t), func() {
			server.crash()
			requireNoError(t, server.start())
		}
	},
	open: func(ctx context.Context, address string) (durable.Backend, error) {
		return postgres.OpenDatabase(ctx, address)
	},
}

func init() { backendKinds = append(backendKinds, postgresKind) }

var errNoPostgres = errors.New("PostgreSQL's initdb is neither on PATH nor in /usr/lib/postgresql")

var getSharedPostgres = sync.OnceValues(func() (*postgresServer, error) {
	server, err := startPostgres()
	if err == nil {
		stopServers = append(stopServers, server.remove)
	}
	return server, err
})

func requirePostgres(t testing.TB, server *postgresServer, err error) *postgresServer {
	t.Helper()
	if errors.Is(err, errNoPostgres) {
		t.Skip(err)
	}
	requireNoError(t, err)
	return server
}

// A postgresServer is a cluster of its own, on a loopback port.
type postgresServer struct {
	binDirectory, directory string
	port                    int
	credential              *syscall.Credential // since the server refuses to run as root
	process                 *exec.Cmd
}

func startPostgres() (*postgresServer, error) {
	initdb, err := exec.LookPath("initdb")
	if matches, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); err != nil && len(matches) > 0 {
		initdb = matches[len(matches)-1]
	} else if err != nil {
		return nil, errNoPostgres
	}
	s := &postgresServer{binDirectory: filepath.Dir(initdb)}
	if s.port, err = findFreePort(); err != nil {
		return nil, err
	}
	if s.directory, err = os.MkdirTemp("", "ordain-postgres"); err != nil {
		return nil, err
	}
	if err = s.initialize(); err == nil {
		err = s.start()
	}
	if err != nil {
		s.remove()
	}
	return s, err
}

func findFreePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

func (s *postgresServer) initialize() error {
	if os.Geteuid() == 0 {
		account, err := user.Lookup("nobody")
		if err != nil {
			return err
		}
		uid, _ := strconv.Atoi(account.Uid)
		gid, _ := strconv.Atoi(account.Gid)
		if err := os.Chown(s.directory, uid, gid); err != nil {
			return err
		}
		s.credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	if output, err := s.newCommand("initdb", "--username=ordain", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync").CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

// newCommand returns a process that ends with the tests, even if they are killed.
func (s *postgresServer) newCommand(name string, arguments ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.binDirectory, name), append([]string{"-D", s.directory}, arguments...)...)
	command.Dir, command.SysProcAttr = s.directory, &syscall.SysProcAttr{Credential: s.credential, Pdeathsig: syscall.SIGQUIT}
	return command
}

func (s *postgresServer) start() error {
	s.process = s.newCommand("postgres", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "", "-c", "max_connections=200")
	if err := s.process.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(testTimeout); ; time.Sleep(20 * time.Millisecond) {
		if err := execPostgres(s.formatAddress("postgres"), "SELECT 1"); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// crash stops the server without a checkpoint, so that its next start recovers from the log.
func (s *postgresServer) crash() {
	if s.process != nil && s.process.Process != nil {
		_ = s.process.Process.Signal(syscall.SIGQUIT)
		_ = s.process.Wait()
	}
}

func (s *postgresServer) remove() {
	s.crash()
	_ = os.RemoveAll(s.directory)
}

func (s *postgresServer) formatAddress(database string) string {
	return fmt.Sprintf("postgres://ordain@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *postgresServer) createDatabase(t testing.TB) string {
	name := "test_" + strings.ToLower(rand.Text())
	requireNoError(t, execPostgres(s.formatAddress("postgres"), "CREATE DATABASE "+name))
	return s.formatAddress(name)
}

func execPostgres(address, script string) error {
	ctx, cancel := context.WithTimeout(context.Background(), testTimeout)
	defer cancel()
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		return err
	}
	_, err = conn.Exec(ctx, script)
	return errors.Join(err, conn.Close(ctx))
}
