package transport

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// Cmd returns a new command for [Spawn]. The program is looked up in the PATH that
// the config sets, if any, as by env(1). As with [exec.Command], a failure is stored
// in the command's Err, and returned when it is started.
func (c Config) Cmd() *exec.Cmd {
	dir, dirErr := expandHome(c.Dir)
	added, envErr := c.listAddedVariables(dir)
	command, lookupErr := expandHome(c.Command)
	program := command
	if searchPath, isSet := lookupVariable(added, "PATH"); isSet && filepath.Base(command) == command {
		program, lookupErr = findProgram(command, searchPath, dir)
	}
	cmd := exec.Command(program, c.Args...)
	cmd.Args[0], cmd.Dir, cmd.Err = command, dir, cmp.Or(dirErr, envErr, lookupErr, cmd.Err)
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), c.isUnset), added...)
	return cmd
}

// listAddedVariables returns the NAME=value entries of EnvFile and then of Env.
func (c Config) listAddedVariables(dir string) (entries []string, err error) {
	fileVariables, err := readEnvFile(c.EnvFile, dir)
	if err != nil {
		return nil, fmt.Errorf("envFile %q: %w", c.EnvFile, err)
	}
	for _, variables := range []map[string]string{fileVariables, c.Env} {
		for _, name := range slices.Sorted(maps.Keys(variables)) {
			entries = append(entries, name+"="+variables[name])
		}
	}
	return slices.DeleteFunc(entries, c.isUnset), nil
}

func (c Config) isUnset(entry string) bool {
	return slices.ContainsFunc(c.Unset, func(name string) bool { return hasVariableName(entry, name) })
}

func hasVariableName(entry, name string) bool {
	entryName, _, _ := strings.Cut(entry, "=")
	return entryName == name || runtime.GOOS == "windows" && strings.EqualFold(entryName, name)
}

// lookupVariable returns the last value of name in entries.
func lookupVariable(entries []string, name string) (value string, isSet bool) {
	for _, entry := range slices.Backward(entries) {
		if hasVariableName(entry, name) {
			return entry[len(name)+len("="):], true
		}
	}
	return "", false
}

// findProgram returns the path of name in searchPath, whose relative elements
// are relative to dir. On failure it returns name.
func findProgram(name, searchPath, dir string) (string, error) {
	cause := exec.ErrNotFound
	for _, element := range filepath.SplitList(searchPath) {
		candidate, err := filepath.Abs(resolvePath(filepath.Join(element, name), dir))
		if err == nil {
			candidate, err = exec.LookPath(candidate)
		}
		if err == nil {
			return candidate, nil
		}
		if errors.Is(err, fs.ErrPermission) {
			cause = fs.ErrPermission
		}
	}
	return name, &exec.Error{Name: name, Err: fmt.Errorf("%w (PATH=%s)", cause, searchPath)}
}

func resolvePath(path, dir string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// expandHome replaces a first path element of ~. On failure it returns path.
func expandHome(path string) (string, error) {
	rest, found := strings.CutPrefix(path, "~")
	if !found || rest != "" && !os.IsPathSeparator(rest[0]) {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, fmt.Errorf("expanding %q: %w", path, err)
	}
	return home + rest, nil
}

// readEnvFile returns no variables for an empty path.
func readEnvFile(path, dir string) (map[string]string, error) {
	path, err := expandHome(path)
	if path == "" || err != nil {
		return nil, err
	}
	data, err := os.ReadFile(resolvePath(path, dir))
	if err != nil {
		return nil, err
	}
	text, err := decodeText(string(data))
	if err != nil {
		return nil, err
	}
	// godotenv would expand $NAME, and so drop part of a password. NUL stands in for $, since text has none.
	text = strings.ReplaceAll(text, "$", "\x00") + "\n"
	variables, err := godotenv.Unmarshal(text)
	if err != nil {
		// The library's error quotes the rest of the file, which may hold secrets.
		return nil, fmt.Errorf("line %d: expected NAME=value, with every quote closed", findInvalidLine(text))
	}
	for name, value := range variables {
		variables[name] = strings.ReplaceAll(value, "\x00", "$")
	}
	return variables, nil
}

// findInvalidLine returns the number of the line after the longest valid prefix of a dotenv text.
func findInvalidLine(text string) int {
	lines := slices.Collect(strings.Lines(text))
	for count := len(lines) - 1; count > 0; count-- {
		if _, err := godotenv.Unmarshal(strings.Join(lines[:count], "")); err == nil {
			return count + 1
		}
	}
	return 1
}
