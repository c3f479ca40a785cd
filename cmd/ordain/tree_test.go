package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// writeTree writes 300 copies of the agent spec among 6,000 other files, three of which have 50 MB.
func writeTree(b *testing.B) (root string) {
	root = b.TempDir()
	writeFile := func(name, text string) {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			b.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			b.Fatal(err)
		}
	}
	agent, err := os.ReadFile("../../machine/agent/agent.yaml")
	if err != nil {
		b.Fatal(err)
	}
	const manifest = "---\napiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: {{ .Release.Name }}\nspec:\n  replicas: 3\n"
	for service := range 300 {
		writeFile(fmt.Sprintf("service%d/agent.yaml", service), string(agent))
		for i := range 20 {
			repeatCount := 20
			if i == 0 && service%100 == 0 {
				repeatCount = 50_000_000 / len(manifest)
			}
			writeFile(fmt.Sprintf("service%d/deploy/%d.yaml", service, i), strings.Repeat(manifest, repeatCount))
		}
	}
	return root
}

func BenchmarkTree(b *testing.B) {
	pattern := filepath.Join(writeTree(b), "...")
	executeCommand := func(b *testing.B, args ...string) {
		root := newRootCommand()
		root.SetArgs(append(args, pattern))
		root.SetOut(io.Discard)
		root.SetErr(io.Discard)
		if err := root.ExecuteContext(b.Context()); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("discover", func(b *testing.B) {
		for b.Loop() {
			if list, err := expandOperands(b.Context(), []string{pattern}); len(list.operands) != 300 {
				b.Fatalf("found %d specs, expected 300: %v", len(list.operands), err)
			}
		}
	})
	b.Run("check", func(b *testing.B) {
		for b.Loop() {
			executeCommand(b, "check")
		}
	})
	b.Run("gen-check", func(b *testing.B) {
		executeCommand(b, "gen")
		for b.Loop() {
			executeCommand(b, "gen", "--check")
		}
	})
}
