package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

const toolPath = "github.com/ordain-go/ordain/cmd/ordain"

// formatNextSteps lists the commands that generate and test the machine in dir.
func formatNextSteps(dir string) string {
	root, goMod := findEnclosingModule(dir)
	steps := []string{"Next:\n"}
	// The pattern ./... matches neither directories outside the working directory nor other modules.
	if currentRoot, _ := findEnclosingModule("."); root != currentRoot || !isUnderWorkingDir(dir) {
		steps[0] = "Next, in " + dir + ":\n"
	}
	if root == "" {
		steps = append(steps, "go mod init MODULE")
	}
	if !bytes.Contains(goMod, []byte(toolPath)) {
		steps = append(steps, "go get -tool "+toolPath)
	}
	return strings.Join(append(steps, "go generate ./...", "go mod tidy", "go test ./..."), "\n  ")
}

func isUnderWorkingDir(dir string) bool {
	workingDir, _ := os.Getwd()
	relative, err := filepath.Rel(workingDir, dir)
	return filepath.IsLocal(dir) || err == nil && filepath.IsLocal(relative)
}

// findEnclosingModule returns the root and the go.mod of the module that contains dir, if any.
func findEnclosingModule(dir string) (root string, goMod []byte) {
	dir, _ = filepath.Abs(dir) // an error only causes redundant steps to be printed
	for {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			return dir, text
		}
		if dir == filepath.Dir(dir) {
			return "", nil
		}
		dir = filepath.Dir(dir)
	}
}
