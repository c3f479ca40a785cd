package soak

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ordain-go/ordain/segment"
)

var (
	soakTime = flag.Duration("soak.time", time.Second/2, "how long each soak starts new trials")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of the trials")
)

const root = "../../.."

// ordainPath is the path of the command.
var ordainPath string

// TestMain lets this binary be the hook's helper, so that the race detector covers that too.
func TestMain(m *testing.M) {
	var err error
	code := 0
	if len(os.Args) > 1 && os.Args[1] == "hook" {
		err = segment.Helper(os.Args[2:])
	} else {
		code, err = buildCommandAndRunTests(m)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func buildCommandAndRunTests(m *testing.M) (int, error) {
	dir, err := os.MkdirTemp("", "soak-bin")
	if err != nil {
		return 0, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ordainPath = filepath.Join(dir, "ordain")
	if out, err := exec.Command("go", "build", "-C", root, "-buildvcs=false", "-o", ordainPath, "./cmd/ordain").CombinedOutput(); err != nil {
		return 0, fmt.Errorf("building ordain: %w\n%s", err, out)
	}
	return m.Run(), nil
}
