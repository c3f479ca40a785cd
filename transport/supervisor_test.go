//go:build linux || darwin

package transport_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/child"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/transport"
)

type supervisedSession = func(context.Context, *transport.Process, int) error

// A recordingSupervisor records each call that Serve makes, and verifies its steps against the spec.
type recordingSupervisor struct {
	transport.Supervisor
	t      *testing.T
	calls  []string
	onCall func(call string)
}

func newRecordingSupervisor(t *testing.T, script string, restarts int) *recordingSupervisor {
	s := &recordingSupervisor{t: t, onCall: func(string) {}}
	s.Supervisor = transport.Supervisor{
		MaxRestarts: restarts,
		Command:     func(context.Context) *exec.Cmd { s.recordCall("spawn"); return exec.Command("sh", "-c", script) },
		Backoff:     func(n int) time.Duration { s.recordCall(fmt.Sprint("backoff", n)); return 0 },
		OnRestart:   func(n int, _ error) { s.recordCall(fmt.Sprint("restart", n)) },
		Observer:    machinetest.Record(t, machinetest.Load(t, "../machine/supervisor/supervisor.yaml")),
	}
	return s
}

func (s *recordingSupervisor) recordCall(call string) {
	s.calls = append(s.calls, call)
	s.onCall(call)
}

func (s *recordingSupervisor) serveAndAssertCalls(ctx context.Context, expectedCalls string, session supervisedSession) error {
	var last *transport.Process
	assertLastExited := func() {
		if last != nil && last.State() != child.StatePublished {
			s.t.Errorf("the previous process is in state %v", last.State())
		}
	}
	defer func() {
		if assertLastExited(); strings.Join(s.calls, " ") != expectedCalls {
			s.t.Errorf("calls: %s, expected %s", s.calls, expectedCalls)
		}
	}()
	return s.Serve(ctx, func(ctx context.Context, p *transport.Process, attempt int) error {
		assertLastExited()
		last = p
		s.recordCall(fmt.Sprint("session", attempt))
		return session(ctx, p, attempt)
	})
}

const (
	oneSessionCalls   = "spawn session0"
	twoSessionCalls   = oneSessionCalls + " backoff1 restart1 spawn session1"
	threeSessionCalls = twoSessionCalls + " backoff2 restart2 spawn session2"
)

func TestSupervisorRetriesOnlyRetryableErrors(t *testing.T) {
	unclassified := errors.New("unclassified")
	for name, c := range map[string]struct {
		restarts int
		results  []error
		calls    string
	}{
		"success":            {2, []error{nil}, oneSessionCalls},
		"recovery":           {2, []error{io.EOF, nil}, twoSessionCalls},
		"restarts exhausted": {2, []error{io.EOF, context.DeadlineExceeded, io.ErrClosedPipe}, threeSessionCalls},
		"no restarts":        {0, []error{io.EOF}, oneSessionCalls},
		"negative":           {-1, []error{io.EOF}, oneSessionCalls},
		"unknown error":      {2, []error{unclassified}, oneSessionCalls},
		"own cancellation":   {2, []error{context.Canceled}, oneSessionCalls},
		"marks":              {2, []error{transport.Retryable(unclassified), transport.Permanent(io.EOF)}, twoSessionCalls},
		"startup error":      {2, []error{errors.Join(transport.ErrAgentStartFailed, io.EOF)}, oneSessionCalls},
	} {
		t.Run(name, func(t *testing.T) {
			err := newRecordingSupervisor(t, "cat", c.restarts).serveAndAssertCalls(t.Context(), c.calls,
				func(_ context.Context, _ *transport.Process, attempt int) error { return c.results[attempt] })
			if expected := c.results[len(c.results)-1]; !errors.Is(err, expected) || !errors.Is(expected, err) {
				t.Errorf("Serve returned %v, expected %v unchanged", err, expected)
			}
		})
	}
}

func TestSupervisorRetriesUnclassifiedErrorOnlyAfterCrash(t *testing.T) {
	disconnected := errors.New("peer disconnected")
	for _, c := range []struct {
		script, calls string
		readToEOF     bool
	}{
		{"exit 3", "spawn session0 backoff1 restart1 spawn session1", true},
		{"exit 0", "spawn session0", true},
		{"cat; exit 3", "spawn session0", false}, // it fails only because it is closed
	} {
		err := newRecordingSupervisor(t, c.script, 1).serveAndAssertCalls(t.Context(), c.calls, func(_ context.Context, p *transport.Process, _ int) error {
			if c.readToEOF {
				_, _ = io.ReadAll(p)
			}
			return disconnected
		})
		if _, hasExitError := errors.AsType[*transport.ExitError](err); !errors.Is(err, disconnected) || hasExitError != strings.Contains(c.calls, "restart") {
			t.Errorf("%s: Serve returned %v", c.script, err)
		}
	}
}

func TestSupervisorNeverRetriesFailedStart(t *testing.T) {
	if err := new(transport.Supervisor).Serve(t.Context(), nil); !transport.IsStartupError(err) {
		t.Errorf("with no Command, Serve returned %v", err)
	}
	for name, misconfigure := range map[string]func(*recordingSupervisor){
		"nil command": func(s *recordingSupervisor) { s.Command = func(context.Context) *exec.Cmd { return nil } },
		"missing": func(s *recordingSupervisor) {
			s.Command = func(context.Context) *exec.Cmd { return exec.Command("./missing") }
		},
		"never ready": func(s *recordingSupervisor) {
			s.Command = func(context.Context) *exec.Cmd { return exec.Command("cat") }
			s.SpawnOptions = append(s.SpawnOptions, transport.WithReady(time.Minute, func(context.Context, *transport.Process) error { return io.EOF }))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newRecordingSupervisor(t, "", 2)
			misconfigure(s)
			if err := s.serveAndAssertCalls(t.Context(), "", nil); !transport.IsStartupError(err) {
				t.Errorf("Serve returned %v", err)
			}
		})
	}
}

func TestSupervisorCancelsSessionOnCrash(t *testing.T) {
	for name, c := range map[string]struct {
		mark  func(error) error
		calls string
	}{
		"unmarked":  {func(err error) error { return err }, twoSessionCalls},
		"retryable": {transport.Retryable, twoSessionCalls},
		"permanent": {transport.Permanent, oneSessionCalls},
		"startup":   {func(err error) error { return errors.Join(transport.ErrAgentStartFailed, err) }, oneSessionCalls},
	} {
		t.Run(name, func(t *testing.T) {
			err := newRecordingSupervisor(t, "exit 3", 1).serveAndAssertCalls(t.Context(), c.calls, func(ctx context.Context, _ *transport.Process, _ int) error {
				<-ctx.Done()
				return c.mark(ctx.Err())
			})
			if crash, ok := errors.AsType[*transport.ExitError](err); err == nil || c.calls == twoSessionCalls && (!ok || crash.Code != 3) {
				t.Errorf("Serve returned %v", err)
			}
		})
	}
}

func TestSupervisorCancelsSessionAfterCleanExit(t *testing.T) {
	t.Parallel()
	for script, expected := range map[string]string{
		"exit 0":      "<nil>",
		"echo unread": "sh exited, and the session ended with 7 bytes of its stdout unread: context canceled",
	} {
		err := newRecordingSupervisor(t, script, 1).serveAndAssertCalls(t.Context(), oneSessionCalls, func(ctx context.Context, _ *transport.Process, _ int) error {
			<-ctx.Done()
			return ctx.Err()
		})
		if fmt.Sprint(err) != expected {
			t.Errorf("%s: Serve returned %v, expected %s", script, err, expected)
		}
	}
}

func TestSupervisorExtendsSessionThatReadsAfterExit(t *testing.T) {
	t.Parallel()
	s, progress := newRecordingSupervisor(t, "seq 100", 0), make(chan struct{}, 1)
	s.Observer = eventNotifier{s.Observer, "wait-for-read-succeeded", progress}
	err := s.serveAndAssertCalls(t.Context(), oneSessionCalls, func(_ context.Context, p *transport.Process, _ int) error {
		<-p.Done()
		for ticks := time.Tick(20 * time.Millisecond); len(progress) == 0; <-ticks {
			if _, err := p.Read(make([]byte, 1)); err != nil {
				return transport.Permanent(err)
			}
		}
		return nil
	})
	if err != nil {
		t.Errorf("Serve returned %v before any wait-for-read-succeeded event", err)
	}
}

func TestSupervisorStopsWhenCancelled(t *testing.T) {
	calls := strings.Fields(twoSessionCalls)
	for stage := range len(calls) + 1 {
		expected := strings.Join(calls[:stage], " ")
		t.Run("after "+expected, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			s := newRecordingSupervisor(t, "cat", 3)
			s.onCall = func(string) {
				if len(s.calls) == stage {
					cancel()
				}
			}
			s.onCall("")
			if err := s.serveAndAssertCalls(ctx, expected, func(context.Context, *transport.Process, int) error { return io.EOF }); !errors.Is(err, context.Canceled) {
				t.Errorf("Serve returned %v", err)
			}
		})
	}
}

func TestSupervisorInterruptsWaitWhenCancelled(t *testing.T) {
	for _, stage := range []string{"readiness", "read", "backoff"} {
		t.Run(stage, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			read := func(_ context.Context, p *transport.Process) error {
				go cancel()
				_, err := p.Lines().ReadLine()
				return err
			}
			s, expected := newRecordingSupervisor(t, "cat", 3), oneSessionCalls
			s.Backoff = func(int) time.Duration { go cancel(); return time.Hour }
			if stage == "readiness" {
				s.SpawnOptions, expected = []transport.Option{transport.WithReady(time.Hour, read)}, "spawn"
			}
			err := s.serveAndAssertCalls(ctx, expected, func(ctx context.Context, p *transport.Process, _ int) error {
				if stage == "read" {
					return read(ctx, p)
				}
				return io.EOF
			})
			if !errors.Is(err, context.Canceled) {
				t.Errorf("Serve returned %v", err)
			}
		})
	}
}

// An eventNotifier sends to fired at each step of one event, unless the channel is full.
type eventNotifier struct {
	machine.Observer
	event string
	fired chan struct{}
}

func (n eventNotifier) Observe(ctx context.Context, step machine.Step) {
	if n.Observer.Observe(ctx, step); step.Event == n.event && len(n.fired) < cap(n.fired) {
		n.fired <- struct{}{}
	}
}

func TestSupervisorResetsRestartCountAfterHealthyUptime(t *testing.T) {
	for resetAfter, calls := range map[time.Duration]string{
		time.Hour:        twoSessionCalls,
		time.Millisecond: twoSessionCalls + " backoff1 restart2 spawn session2",
	} {
		s, fired := newRecordingSupervisor(t, "cat", 1), make(chan struct{}, 3)
		s.ResetAfter, s.Observer = resetAfter, eventNotifier{s.Observer, "healthy-uptime", fired}
		err := s.serveAndAssertCalls(t.Context(), calls, func(_ context.Context, _ *transport.Process, attempt int) error {
			if resetAfter < time.Hour {
				<-fired
			}
			return []error{io.EOF, io.EOF, nil}[attempt]
		})
		if (err == nil) != (resetAfter < time.Hour) {
			t.Errorf("with %v, Serve returned %v", resetAfter, err)
		}
	}
}

func TestSupervisorKillsProcessWhenSessionPanics(t *testing.T) {
	defer func() {
		if recovered := recover(); recovered != "session panic" {
			t.Errorf("recovered %v", recovered)
		}
	}()
	_ = newRecordingSupervisor(t, "sleep 60", 2).serveAndAssertCalls(t.Context(), oneSessionCalls, func(context.Context, *transport.Process, int) error { panic("session panic") })
}

func TestSupervisorSeparatesStderrOfGenerations(t *testing.T) {
	// With job control, the first generation's writer has a group of its own and outlives it.
	// It writes once the second has begun, and then lets that one exit.
	dir := t.TempDir()
	if err := exec.Command("mkfifo", dir+"/begun", dir+"/written", dir+"/left").Run(); err != nil {
		t.Fatal(err)
	}
	scripts := []string{
		`set -m; (trap '' PIPE; : >left; : <begun; echo late >&2; : >written) & set +m; : <left; echo first >&2; exit 3`,
		`: >begun; : <written; echo second >&2; exit 3`,
	}
	var exits []transport.Exit
	s := transport.Supervisor{
		MaxRestarts: 1,
		Command: func(context.Context) *exec.Cmd {
			return transport.Config{Command: "bash", Args: []string{"-c", scripts[len(exits)]}, Dir: dir}.Cmd()
		},
		SpawnOptions: []transport.Option{transport.WithDaemonsKept(), transport.WithLogger(slog.New(slog.DiscardHandler))},
	}
	err := s.Serve(t.Context(), func(_ context.Context, p *transport.Process, _ int) error {
		exits = append(exits, p.Exit())
		return p.Wait()
	})
	if len(exits) != 2 || exits[0].Drained || !exits[1].Drained {
		t.Fatalf("Serve returned %+v, %v", exits, err)
	}
	for i, expected := range []string{"first", "second"} {
		if exits[i].Generation != i || !slices.Equal(exits[i].Stderr, []string{expected}) {
			t.Errorf("generation %d ended as %+v", i, exits[i])
		}
	}
}

func TestSupervisorWritesConcurrentCallsToOneTrace(t *testing.T) {
	s := transport.Supervisor{
		MaxRestarts: 2,
		Command:     func(context.Context) *exec.Cmd { return exec.Command("cat") },
		Observer:    newRecordingSupervisor(t, "", 0).Observer,
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if err := s.Serve(t.Context(), func(_ context.Context, _ *transport.Process, attempt int) error {
				return []error{io.EOF, io.EOF, nil}[attempt]
			}); err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
}

func TestBackoffDoublesWithJitterUpToLimit(t *testing.T) {
	for _, c := range []struct {
		base, limit time.Duration
		attempt     int
		maxDelay    time.Duration
	}{
		{100, 1000, 0, 100}, {100, 1000, 1, 100}, {100, 1000, 4, 800}, {100, 1000, 5, 1000}, {100, 1000, math.MaxInt, 1000},
		{100, math.MaxInt64, 60, math.MaxInt64}, {2000, 1000, 1, 1000}, {0, 1000, 70, 0}, {-1, -1, 1, 0},
	} {
		delays := make([]time.Duration, 100)
		for i := range delays {
			delays[i] = transport.Backoff(c.base, c.limit)(c.attempt)
		}
		if low, high := slices.Min(delays), slices.Max(delays); low < c.maxDelay/2 || high > c.maxDelay || c.maxDelay > 0 && low == high {
			t.Errorf("%+v returned %v to %v", c, low, high)
		}
	}
}
