package main

import (
	"encoding/json/v2"
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the files that scripts compare output with")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"ordain": main})
}

// TestScripts runs testdata/script. In each, $CHECKOUT is the root of this module.
func TestScripts(t *testing.T) {
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		RequireUniqueNames:  true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("CHECKOUT", checkout)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":  assertExitStatus,
			"use-go": inheritGoEnv,
		},
	})
}

// assertExitStatus runs a program and requires an exact status: `exits 2 ordain gen`.
func assertExitStatus(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM [ARG...]")
	}
	expected, err := strconv.Atoi(args[0])
	ts.Check(err)
	actual := 0
	err = ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		actual = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if actual != expected {
		ts.Fatalf("exit status %d, expected %d", actual, expected)
	}
}

// inheritGoEnv copies the go command's cache and module proxy settings into the script's
// environment.
func inheritGoEnv(ts *testscript.TestScript, _ bool, _ []string) {
	text, err := exec.Command("go", "env", "-json", "GOENV", "GOPATH", "GOCACHE", "GOMODCACHE",
		"GOPROXY", "GONOPROXY", "GOSUMDB", "GONOSUMDB", "GOFLAGS", "GOTOOLCHAIN", "CGO_ENABLED").Output()
	ts.Check(err)
	var settings map[string]string
	ts.Check(json.Unmarshal(text, &settings))
	for name, value := range settings {
		ts.Setenv(name, value)
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "SSL_CERT_") || strings.HasSuffix(strings.ToUpper(name), "_PROXY") {
			ts.Setenv(name, value)
		}
	}
	ts.Setenv("GOWORK", "off")
}
