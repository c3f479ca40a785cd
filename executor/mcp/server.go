// Package mcp gives an agent the tools of a Model Context Protocol server, which it
// runs over stdio under a [transport.Supervisor], with the official Go SDK.
package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/transport"
)

// Options configure a [Server].
type Options struct {
	// StartTimeout is the longest wait for a process's handshake and first tool list. It defaults to 1 minute.
	StartTimeout time.Duration
	// CallTimeout cancels a call that has had neither a result nor progress for this long. It defaults to 5 minutes.
	CallTimeout time.Duration
	// MaxRestarts is the number of consecutive restarts; a process that runs for a
	// minute resets the count. It defaults to 10, and -1 means none.
	MaxRestarts int
	// MaxOutput is the most bytes of a result's text that the model receives. It defaults to 100 KiB.
	MaxOutput int
	// Stderr, if set, receives the server's.
	Stderr io.Writer
	// Logger gets restarts, and what is wrong with the server's output. It defaults to [slog.Default].
	Logger *slog.Logger
}

func (o Options) applyDefaults() (Options, error) {
	switch {
	case o.StartTimeout < 0:
		return o, fmt.Errorf("Options.StartTimeout is %s, expected 0 or more", o.StartTimeout)
	case o.CallTimeout < 0:
		return o, fmt.Errorf("Options.CallTimeout is %s, expected 0 or more", o.CallTimeout)
	case o.MaxOutput < 0:
		return o, fmt.Errorf("Options.MaxOutput is %d, expected 0 or more", o.MaxOutput)
	}
	o.StartTimeout, o.CallTimeout = cmp.Or(o.StartTimeout, time.Minute), cmp.Or(o.CallTimeout, 5*time.Minute)
	o.MaxRestarts, o.MaxOutput, o.Logger = cmp.Or(o.MaxRestarts, 10), cmp.Or(o.MaxOutput, 100<<10), cmp.Or(o.Logger, slog.Default())
	return o, nil
}

// A Server is a supervised MCP server. It is an [executor.ToolSource], which runs may share.
type Server struct {
	name    string
	options Options

	lifetime context.Context
	cancel   context.CancelFunc
	// sessions offers the running process's session to each call, and blocks during a restart.
	sessions chan *session
	latest   atomic.Pointer[session]
	stopped  chan struct{}
	err      error // set before stopped is closed
}

// Start launches the server, and returns once it has listed its tools. The model
// sees each as name, two underscores and its own name, so name must differ between
// an agent's servers. ctx bounds only the start. The caller must close the server.
func Start(ctx context.Context, name string, config transport.Config, options Options) (*Server, error) {
	options, err := options.applyDefaults()
	if err = cmp.Or(validateServerName(name), err); err != nil {
		return nil, fmt.Errorf("MCP server %q: %w", name, err)
	}
	options.Logger = options.Logger.With("mcp_server", name)
	s := &Server{name: name, options: options, sessions: make(chan *session), stopped: make(chan struct{})}
	s.lifetime, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	go s.superviseProcesses(config)
	select {
	case <-s.sessions:
		return s, nil
	case <-s.stopped:
	case <-ctx.Done():
	}
	err = s.Close()
	return nil, cmp.Or(ctx.Err(), err)
}

// Close shuts the server down as [transport.Process.Close] does, and fails the calls in
// progress. If the server had failed and was no longer restarted, it returns that error.
func (s *Server) Close() error {
	s.cancel()
	<-s.stopped
	return s.err
}

// ListTools returns the server's current tools. It never fails because of the server:
// if that is restarting or does not answer, it returns the last list.
func (s *Server) ListTools(ctx context.Context) ([]executor.Tool, error) {
	const refreshTimeout = 5 * time.Second
	latest := s.latest.Load()
	refreshCtx, cancel := context.WithTimeout(ctx, refreshTimeout)
	defer cancel()
	if err := latest.refreshTools(refreshCtx); err != nil && ctx.Err() == nil && !latest.stream.hasEnded() {
		s.options.Logger.WarnContext(ctx, "the MCP server did not list its tools; keeping the last list", "error", err)
	}
	return latest.catalog.Load().tools, ctx.Err()
}

// FindTool returns what the server says about the tool that the model knows as name, as for [executor.Config.AuthorizeCall].
func (s *Server) FindTool(name string) (info ToolInfo, found bool) {
	info, found = s.latest.Load().catalog.Load().infoByName[name]
	return info, found
}

// GetInstructions returns the server's text for a system prompt, or "".
func (s *Server) GetInstructions() string {
	return s.latest.Load().client.InitializeResult().Instructions
}

// errHandshakeExit marks a first process that exited during its handshake.
var errHandshakeExit = errors.New("the process exited during the handshake")

func (s *Server) superviseProcesses(config transport.Config) {
	defer close(s.stopped)
	supervisor := transport.Supervisor{
		Command:      func(context.Context) *exec.Cmd { return config.Cmd() },
		MaxRestarts:  s.options.MaxRestarts,
		Backoff:      transport.Backoff(100*time.Millisecond, 5*time.Second),
		ResetAfter:   time.Minute,
		SpawnOptions: []transport.Option{transport.WithWatchdog(), transport.WithStderr(s.options.Stderr), transport.WithLogger(s.options.Logger)},
		OnRestart: func(attempt int, cause error) {
			s.options.Logger.Warn("restarting the MCP server", "attempt", attempt, "cause", cause)
		},
	}
	var err error
	// Some servers exit on the discovery request with which newer protocol versions begin.
	for _, protocolVersion := range []string{latestProtocolVersion, initializeProtocolVersion} {
		err = supervisor.Serve(s.lifetime, func(ctx context.Context, process *transport.Process, _ int) error {
			return s.runSession(ctx, process, protocolVersion)
		})
		if !errors.Is(err, errHandshakeExit) {
			break
		}
	}
	if s.lifetime.Err() != nil {
		return
	}
	if s.err = fmt.Errorf("MCP server %q: %w", s.name, err); s.latest.Load() != nil {
		s.options.Logger.Error("the MCP server has failed, and is not restarted", "cause", err)
	}
}

// runSession offers one process's session to calls until its output ends.
func (s *Server) runSession(ctx context.Context, process *transport.Process, protocolVersion string) error {
	session := s.newSession(process)
	defer session.closeSession()
	if err := session.openSession(ctx, protocolVersion); err != nil {
		if s.latest.Load() != nil {
			return transport.Retryable(err)
		}
		return session.buildStartError(err)
	}
	s.latest.Store(session)
	for {
		select {
		case s.sessions <- session:
		case <-session.stream.ctx.Done():
			return transport.Retryable(context.Cause(session.stream.ctx))
		case <-ctx.Done():
			return transport.Retryable(context.Cause(ctx))
		}
	}
}

// waitForSession returns a session whose process is not known to have exited.
func (s *Server) waitForSession(ctx context.Context) (*session, error) {
	for {
		select {
		case session := <-s.sessions:
			if !session.stream.hasEnded() {
				return session, nil
			}
		case <-s.stopped:
			// s.err has the server's stderr, which is not for the model.
			return nil, fmt.Errorf("the MCP server %q has stopped, so its tools are unavailable", s.name)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}
