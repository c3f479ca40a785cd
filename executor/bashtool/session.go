//go:build unix

package bashtool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ordain-go/ordain/executor"
	"github.com/ordain-go/ordain/segment"
	"github.com/ordain-go/ordain/transport"
)

// maxJobCount bounds a Session's jobs. The oldest that has ended makes room for a new one.
const maxJobCount = 32

var errSessionClosed = errors.New("the Bash session is closed")

// A Session gives a model Bash with per-call timeouts and background jobs. Any
// goroutine may call its methods, and runs that share it share its jobs.
//
// Jobs end at Close. On Linux they also end if this program dies, even of SIGKILL:
// each script has a watchdog, as with [transport.WithWatchdog].
type Session struct {
	options  Options
	lifetime context.Context
	cancel   context.CancelFunc
	active   sync.WaitGroup // calls of the bash tool, and jobs

	mu        sync.Mutex
	jobs      []*job // in order of ID
	lastJobID int
}

// NewSession returns a session with no jobs. The caller must close it.
func NewSession(options Options) *Session {
	s := &Session{options: options}
	s.lifetime, s.cancel = context.WithCancel(context.Background())
	return s
}

// Close ends every job and running script, with SIGTERM and after 2 seconds
// SIGKILL, and waits for them. Later calls of the bash tool fail.
func (s *Session) Close() {
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.active.Wait()
}

type (
	scriptArgs struct {
		Script         string  `json:"script" jsonschema:"The script, as for bash -c."`
		TimeoutSeconds float64 `json:"timeout_seconds,omitzero" jsonschema:"Kill the script after this long. A background job has no default."`
		Background     bool    `json:"background,omitzero" jsonschema:"Start the script as a job, and return at once."`
	}
	readJobArgs struct {
		Job         int     `json:"job"`
		WaitSeconds float64 `json:"wait_seconds,omitzero" jsonschema:"First wait up to this long for the job to end."`
	}
	killJobArgs struct {
		Job int `json:"job"`
	}
)

// Tools returns the tools "bash", "read_job" and "kill_job". Their calls run in the order of the reply.
func (s *Session) Tools() []executor.Tool {
	description := scriptDescription + fmt.Sprintf("The script is killed after %s, or after timeout_seconds, which is at most %g. "+
		"Run a server or a longer script with background. Processes that outlive their script become a job too. "+
		"Jobs end when the program that hosts you does.", s.options.getTimeout(), s.options.getMaxTimeout().Seconds())
	return []executor.Tool{
		newSequentialTool("bash", description, s.runBash),
		newSequentialTool("read_job", "Get a background job's state, and its output since the last read.", s.readJob),
		newSequentialTool("kill_job", "End a background job with all its processes, and get its remaining output.", s.killJob),
	}
}

// convertSeconds returns the value of the argument name as a duration, which is 0 only if seconds is.
func convertSeconds(name string, seconds float64, limit time.Duration) (time.Duration, error) {
	if seconds < 0 || seconds > limit.Seconds() {
		return 0, fmt.Errorf("%s is %g, expected 0 to %g", name, seconds, limit.Seconds())
	}
	if seconds == 0 {
		return 0, nil
	}
	return max(time.Duration(seconds*float64(time.Second)), 1), nil
}

func (s *Session) beginCall() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lifetime.Err() != nil {
		return errSessionClosed
	}
	s.active.Add(1)
	return nil
}

func (s *Session) runBash(ctx context.Context, args scriptArgs) (string, error) {
	if err := s.beginCall(); err != nil {
		return "", err
	}
	defer s.active.Done()
	e := s.options.newExecution(s.lifetime, args.Script, transport.WithWatchdog())
	if args.Background {
		return s.startJob(ctx, e, args.TimeoutSeconds)
	}
	options := s.options
	timeout, err := convertSeconds("timeout_seconds", args.TimeoutSeconds, options.getMaxTimeout())
	if err != nil {
		return "", fmt.Errorf("%w; run a longer script with background", err)
	}
	options.Timeout = cmp.Or(timeout, options.Timeout)
	return encodeResult(options.runScript(ctx, e, func(e *execution) (int, error) {
		return s.addJob(&job{execution: e}, func() error { return nil })
	}))
}

func (s *Session) startJob(ctx context.Context, e *execution, timeoutSeconds float64) (string, error) {
	const maxJobTimeout = 365 * 24 * time.Hour
	timeout, err := convertSeconds("timeout_seconds", timeoutSeconds, maxJobTimeout)
	if err = cmp.Or(ctx.Err(), err, s.options.validateOptions(e.script)); err != nil {
		return "", err
	}
	j := &job{execution: e, hasScript: true, timeout: timeout}
	if _, err := s.addJob(j, e.startUntracked); err != nil {
		return "", err
	}
	return j.takeResult(s.options), nil
}

// addJob calls start and runs j, if there is room for another job.
func (s *Session) addJob(j *job, start func() error) (id int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.jobs) == maxJobCount {
		index := slices.IndexFunc(s.jobs, (*job).hasEnded)
		if index < 0 {
			return 0, fmt.Errorf("%d jobs are running, which is the limit; end one with kill_job", maxJobCount)
		}
		s.jobs = slices.Delete(s.jobs, index, index+1)
	}
	if err := start(); err != nil {
		return 0, err
	}
	s.lastJobID++
	j.id, j.ended = s.lastJobID, make(chan struct{})
	s.jobs = append(s.jobs, j)
	s.active.Go(j.superviseTree)
	return j.id, nil
}

func (s *Session) findJob(id int) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var running []string
	for _, j := range s.jobs {
		if j.id == id {
			return j, nil
		}
		if !j.hasEnded() {
			running = append(running, fmt.Sprintf("%d (%s)", j.id, segment.FormatFirstLine(j.script)))
		}
	}
	return nil, fmt.Errorf("there is no job %d; jobs end when their host restarts. Running jobs: %s", id, cmp.Or(strings.Join(running, ", "), "none"))
}

func (s *Session) readJob(ctx context.Context, args readJobArgs) (string, error) {
	timeout, timeoutErr := convertSeconds("wait_seconds", args.WaitSeconds, s.options.getMaxTimeout())
	j, err := s.findJob(args.Job)
	if err = cmp.Or(err, timeoutErr); err != nil {
		return "", err
	}
	select {
	case <-j.ended:
	case <-time.After(timeout):
	case <-ctx.Done():
		return "", ctx.Err()
	}
	return j.takeResult(s.options), nil
}

func (s *Session) killJob(_ context.Context, args killJobArgs) (string, error) {
	j, err := s.findJob(args.Job)
	if err != nil {
		return "", err
	}
	_ = j.process.Close() // the result has the status
	<-j.ended
	return j.takeResult(s.options), nil
}
