package main

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestInterruptedSearchReportsNoVerdict(t *testing.T) {
	const agent = "../../machine/agent/agent.yaml"
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	dir := t.TempDir()
	for _, args := range [][]string{{"check", agent, agent}, {"gen", agent, "--out", dir}} {
		var out strings.Builder
		root := newRootCommand()
		root.SetArgs(args)
		root.SetOut(&out)
		root.SetErr(&out)
		if err := root.ExecuteContext(ctx); !errors.Is(err, errInterrupted) || out.Len() > 0 {
			t.Errorf("%s returned %v and printed %q", args[0], err, &out)
		}
	}
	if files, err := os.ReadDir(dir); err != nil || len(files) > 0 {
		t.Errorf("gen wrote %v, %v", files, err)
	}
}

func TestProgressLine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		line := progressLine{out: &out, machine: "big", nextUpdate: time.Now().Add(progressInterval)}
		line.updateCount(1)
		line.clearLine()
		if out.Len() > 0 {
			t.Errorf("a search shorter than progressInterval printed %q", &out)
		}
		time.Sleep(2 * progressInterval)
		line.updateCount(20)
		line.updateCount(30)
		line.clearLine()
		const shown = "\rchecking big: 20 states"
		if expected := shown + "\r" + strings.Repeat(" ", len(shown+"^C")) + "\r"; out.String() != expected {
			t.Errorf("got %q, expected %q", &out, expected)
		}
	})
}
