package main

import (
	"bytes"
	"database/sql"
	"encoding/json/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine/durable"
)

// createStore returns a SQLite file with the instances of the backends' fixture, and one with an awkward ID.
func createStore(t *testing.T) string {
	script, err := os.ReadFile("../../test/durable/testdata/schema-1.sql")
	if err != nil {
		t.Skip("the fixture is in the checkout: ", err)
	}
	path := filepath.Join(t.TempDir(), "orders.db")
	db, err := sql.Open("sqlite", path)
	if err == nil {
		defer func() { _ = db.Close() }()
		_, err = db.Exec(strings.NewReplacer("{key}", "TEXT", "{options}", "", "'overdue'", "'z\t\x1b[2J'").Replace(string(script)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func runCommand(t *testing.T, args ...string) string {
	var output bytes.Buffer
	root := newRootCommand()
	root.SetArgs(args)
	root.SetOut(&output)
	root.SetErr(&output)
	if err := root.ExecuteContext(t.Context()); err != nil {
		return "error: " + err.Error()
	}
	return output.String()
}

func TestCommands(t *testing.T) {
	path := createStore(t)
	for _, c := range []struct {
		args      string
		lineCount int
		expected  []string
	}{
		{"list STORE", 5, []string{"NEXT TIMER", "processing{charging, picking}", "action record (attempt 3): service down", `"z\t\x1b[2J"`}},
		{"list STORE order --state held,cancelled", 3, []string{"ended", "held"}},
		{"list STORE --failing", 2, []string{"service down"}},
		{"list STORE --failing --state held", 1, nil},
		{"list STORE --limit 1", 3, []string{"ended", "stopped after 1 instances"}},
		{"list STORE invoice", 0, []string{"its machines are: order"}},
		{"show STORE order failing", 16, []string{`param account `, `"live"`, "task charge", "failing action record (attempt 3)"}},
		{"show STORE order missing", 0, []string{`order "missing": the instance does not exist`}},
		{"show STORE order", 1, []string{"usage: ordain-instances show STORE MACHINE ID"}},
		{"trace STORE order held", 4, []string{`{"event":"hold"`}},
		{"trace STORE order held --version 1", 0, []string{"its versions are da61294b7535e46e"}},
		{"list STORE-missing", 0, []string{"orders.db-missing"}},
		{"list mysql://user:secret@localhost", 0, []string{`the scheme "mysql"`}},
	} {
		args := strings.Fields(c.args)
		args[1] = strings.Replace(args[1], "STORE", path, 1)
		output := runCommand(t, args...)
		for _, expected := range c.expected {
			if !strings.Contains(output, expected) {
				t.Errorf("%s lacks %q:\n%s", c.args, expected, output)
			}
		}
		if count := strings.Count(output, "\n"); count != c.lineCount {
			t.Errorf("%s has %d lines, expected %d:\n%s", c.args, count, c.lineCount, output)
		}
	}
	for _, args := range [][]string{{"show", path, "order", "held", "--json"}, {"list", path, "--state=held", "--json"}} {
		var record durable.Record
		if err := json.Unmarshal([]byte(runCommand(t, args...)), &record); err != nil || record.ID != "held" || !bytes.Contains(record.Snapshot, []byte("depot")) {
			t.Errorf("%v gives %+v, %v", args, record, err)
		}
	}
}
