// Orders stores two orders under version 1 of a spec, kills that process during a
// payment capture, and completes the orders under version 2.
package main

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/ordain-go/ordain/machine/durable"
)

// timeout limits the lifetime of each process.
const timeout = 2 * time.Minute

// shortLease makes a worker repeat the hooks of a killed one after 2s, instead of the default 10s.
var shortLease = durable.WithLeaseDuration(2 * time.Second)

func main() {
	log.SetFlags(0)
	store := flag.String("store", "", "a SQLite file, a postgres:// URL, or temporal://HOST:PORT/NAMESPACE (default a temporary SQLite file)")
	childPrefix := flag.String("v1", "", "run only version 1, with this prefix for its order IDs")
	flag.Parse()
	if err := run(*store, *childPrefix); err != nil {
		log.Fatal(err)
	}
}

// run is the child process if childPrefix is set, and otherwise the parent.
func run(store, childPrefix string) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	if store == "" {
		directory, err := os.MkdirTemp("", "orders")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(directory) }()
		store = filepath.Join(directory, "orders.db")
	}
	logger, prefix, runVersion := log.New(os.Stdout, "", 0), childPrefix, runVersion1
	if childPrefix == "" {
		prefix, runVersion = rand.Text()[:4], runVersion2
		logger.Print("Version 1")
		if err := runUntilCapture(ctx, store, prefix, logger); err != nil {
			return err
		}
		logger.Print("kill -9\nVersion 2")
	}
	return withBackend(ctx, store, func(backend durable.Backend) error {
		return runVersion(ctx, backend, prefix+"-lamp", prefix+"-desk", logger)
	})
}

// runUntilCapture runs version 1 in a child process, and kills it once it has begun a capture.
func runUntilCapture(ctx context.Context, store, prefix string, logger *log.Logger) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, executable, "-store", store, "-v1", prefix)
	child.Stderr = os.Stderr
	stdout, err := child.StdoutPipe()
	if err != nil {
		return err
	}
	if err := child.Start(); err != nil {
		return err
	}
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if logger.Print(lines.Text()); strings.Contains(lines.Text(), prefix+"-desk: capture ") {
			err := child.Process.Kill()
			_ = child.Wait() // it reports the kill
			return err
		}
	}
	return errors.Join(errors.New("version 1 exited before its capture"), child.Wait())
}

// An instance is an order of either version.
type instance[State fmt.Stringer] interface {
	State() State
	Total() int
	Refunded() int
	GetNextDeadline() (time.Time, bool)
}

func logInstance[State fmt.Stringer](logger *log.Logger, id string, order instance[State]) {
	timer := "no timer"
	if deadline, isSet := order.GetNextDeadline(); isSet {
		timer = fmt.Sprintf("next timer in %.0fh", time.Until(deadline).Hours())
	}
	logger.Printf("  %s is %s: total %s, refunded %s, %s", id, order.State(), formatCents(order.Total()), formatCents(order.Refunded()), timer)
}

func formatCents(cents int) string { return fmt.Sprintf("$%d.%02d", cents/100, cents%100) }
