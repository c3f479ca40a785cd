// Package temporaltest runs Temporal's development server for tests.
package temporaltest

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// ErrNotInstalled is the reason to skip a test.
var ErrNotInstalled = errors.New("the command `temporal` is not on PATH; install Temporal's CLI to run this test")

const (
	maxLifetime  = 20 * time.Minute
	startTimeout = time.Minute
)

// A Server listens on loopback, and has the namespace "default".
type Server struct {
	// Address is the host and port for a client. Restart keeps it.
	Address   string
	directory string
	arguments []string
	kill      func()
}

// Config has the settings of a [Server].
type Config struct {
	// IsPersistent stores the data in a file, which survives Restart, instead of in memory.
	IsPersistent bool
	// DynamicConfig has entries of the form KEY=JSON.
	DynamicConfig []string
}

// ShortDelays is dynamic configuration that stops the server from delaying short timers and
// the run after a short run by up to 1s, and a deletion by up to 30s.
var ShortDelays = []string{
	`history.timerProcessorMaxTimeShift="20ms"`, `history.workflowIdReuseMinimalInterval="0s"`,
	`history.transferProcessorUpdateAckInterval="1s"`, `history.visibilityProcessorUpdateAckInterval="1s"`,
}

// StartServer returns once the server is ready. The caller must call Close.
func StartServer(config Config) (*Server, error) {
	if _, err := exec.LookPath("temporal"); err != nil {
		return nil, ErrNotInstalled
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr().String(), kill: func() {}}
	if err := listener.Close(); err != nil {
		return nil, err
	}
	if s.directory, err = os.MkdirTemp("", "temporal"); err != nil {
		return nil, err
	}
	s.arguments = []string{"server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)}
	if config.IsPersistent {
		s.arguments = append(s.arguments, "--db-filename", filepath.Join(s.directory, "temporal.db"), "--sqlite-pragma", "journal_mode=WAL")
	}
	for _, entry := range config.DynamicConfig {
		s.arguments = append(s.arguments, "--dynamic-config-value", entry)
	}
	if err := s.Restart(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Restart kills the server's process, and returns once a new one is ready.
func (s *Server) Restart() error {
	s.kill()
	output, err := os.Create(filepath.Join(s.directory, "output.log"))
	if err != nil {
		return err
	}
	defer output.Close()
	ctx, cancel := context.WithTimeout(context.Background(), maxLifetime)
	command := exec.CommandContext(ctx, "temporal", append(s.arguments, "--disable-config-file", "--disable-config-env")...)
	command.Env = append(os.Environ(), "TEMPORAL_VERSION_CHECK_DISABLED=1")
	command.Stdout, command.Stderr, command.SysProcAttr = output, output, newProcessAttributes()
	if err := command.Start(); err != nil {
		cancel()
		return err
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // it exits only on a failure or a kill
		close(exited)
	}()
	s.kill = func() {
		cancel()
		<-exited
	}
	for timeout := time.After(startTimeout); ; {
		text, err := os.ReadFile(output.Name())
		if err != nil || strings.Contains(string(text), "Temporal Server:") { // it prints its address when it is ready
			return err
		}
		select {
		case <-time.After(20 * time.Millisecond):
		case <-exited:
			text, _ = os.ReadFile(output.Name())
			return fmt.Errorf("the Temporal server exited:\n%s", text)
		case <-timeout:
			return fmt.Errorf("the Temporal server was not ready after %v:\n%s", startTimeout, text)
		}
	}
}

// Close kills the server and deletes its data.
func (s *Server) Close() error {
	s.kill()
	return os.RemoveAll(s.directory)
}
