//go:build unix

package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Router receives the reports of shells that are started with its [Router.Env].
type Router struct {
	dir        *tempDir
	env        []string
	listener   net.Listener
	calls      sync.WaitGroup
	disconnect context.CancelFunc
}

// Listen starts a router on an endpoint that only this user can reach. It calls
// handle for each script, on a new goroutine. Unless handle calls
// [Call.Accept] within half a second, the script runs untracked.
//
// The helper defaults to `ordain hook`.
func Listen(config HookConfig, handle func(*Call)) (*Router, error) {
	if config.Helper = slices.Clone(config.Helper); len(config.Helper) == 0 {
		config.Helper = []string{"ordain", "hook"}
	}
	helper, err := exec.LookPath(config.Helper[0])
	if err == nil {
		config.Helper[0], err = filepath.Abs(helper)
	}
	if err != nil {
		return nil, fmt.Errorf("segment: finding the helper: %w", err)
	}
	config.BashEnv = cmp.Or(config.BashEnv, os.Getenv("BASH_ENV"))
	r := &Router{}
	if r.dir, err = createTempDir(); err != nil {
		return nil, fmt.Errorf("segment: %w", err)
	}
	hookPath, endpoint := filepath.Join(r.dir.path, "hook.bash"), filepath.Join(r.dir.path, "router", "socket")
	r.env = []string{"BASH_ENV=" + formatBashEnv(hookPath, config.BashEnv), Guard + "="}
	// Bash skips BASH_ENV if stdin is a socket, as Node's pipes are, and it is the outermost shell.
	level, _ := strconv.Atoi(os.Getenv("SHLVL"))
	if level < 1 {
		r.env = append(r.env, "SHLVL=1")
	}
	// The hook is world-readable, or a shell that is started as another user would print an error.
	err = errors.Join(os.Mkdir(filepath.Dir(endpoint), 0o700), os.WriteFile(hookPath, []byte(formatHook(endpoint, config, level < 1)), 0o600),
		os.Chmod(hookPath, 0o644), os.Chmod(r.dir.path, 0o711))
	if err == nil {
		r.listener, err = net.Listen("unix", endpoint)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("segment: creating the router's socket, whose path is limited to about 100 bytes: %w", err), r.dir.removeAll())
	}
	var ctx context.Context
	ctx, r.disconnect = context.WithCancel(context.Background())
	r.calls.Go(func() { r.acceptConnections(ctx, handle) })
	return r, nil
}

// expansionEscaper keeps Bash from expanding a path in BASH_ENV.
var expansionEscaper = strings.NewReplacer(`\`, `\\`, `$`, `\$`, "`", "\\`", `"`, `\"`)

// formatBashEnv returns a value for BASH_ENV that expands to hookPath while that
// file exists. A shell that starts after it has been removed loads userBashEnv.
func formatBashEnv(hookPath, userBashEnv string) string {
	if userBashEnv == "" {
		return expansionEscaper.Replace(hookPath)
	}
	return fmt.Sprintf(`$(if [[ -f %s ]]; then builtin printf %%s %[1]s; else builtin printf %%s %s; fi 2>/dev/null)`,
		quoteWords(hookPath), convertBashEnvToWord(userBashEnv))
}

// Env returns the variables to append to a program's environment.
func (r *Router) Env() []string { return slices.Clone(r.env) }

func (r *Router) acceptConnections(ctx context.Context, handle func(*Call)) {
	for {
		conn, err := r.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			time.Sleep(10 * time.Millisecond) // descriptors are temporarily exhausted
			continue
		}
		r.calls.Go(func() {
			defer func() { _ = conn.Close() }()
			defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
			serveCall(conn, handle)
		})
	}
}

// Close stops accepting scripts, and waits for those that are being reported until
// ctx is done. Any that remain continue unreported. It returns after every handler has.
func (r *Router) Close(ctx context.Context) error {
	_ = r.listener.Close() // it fails only the second time
	defer context.AfterFunc(ctx, r.disconnect)()
	r.calls.Wait()
	r.disconnect()
	return r.dir.removeAll()
}
