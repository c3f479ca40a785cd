package replay

import (
	"bytes"
	"encoding/gob"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"os"
	"reflect"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ordain-go/ordain/machine"
)

// An UpgradeCase is an instance of an earlier spec, with what the interpreter makes of it under the compiled one.
type UpgradeCase struct {
	Stored    Snapshot
	Answers   []Answer
	IsRefused bool
	Expected  Snapshot
	Actions   []string
}

// A Snapshot has the keys of a snapshot that an upgrade reads.
type Snapshot struct {
	Version       int                                  `json:"version"`
	Machine       string                               `json:"machine"`
	State         string                               `json:"state"`
	States        []string                             `json:"states"`
	History       map[string][]string                  `json:"history"`
	Params        map[string]jsontext.Value            `json:"params"`
	Vars          map[string]jsontext.Value            `json:"vars"`
	Timers        map[string]string                    `json:"timers"`
	Tasks         map[string]machine.TaskID            `json:"tasks"`
	LastTaskID    machine.TaskID                       `json:"last-task-id"`
	TaskArguments map[string]map[string]jsontext.Value `json:"task-args"`
}

// The deadlines and task IDs in an UpgradeCase. A new one stands for any but the stored one.
const (
	StoredDeadline = "2100-01-01T00:00:00Z"
	NewDeadline    = "new"
	StoredTaskID   = machine.TaskID(1)
	NewTaskID      = StoredTaskID + 1
)

// RunUpgrades restores each case of a gob file in a Core, and fails with description at the first outcome that differs.
func RunUpgrades(t *testing.T, subject Subject, path, description string) {
	data, err := os.ReadFile(path)
	var cases []UpgradeCase
	if err := errors.Join(err, gob.NewDecoder(bytes.NewReader(data)).Decode(&cases)); err != nil || len(cases) == 0 {
		t.Fatalf("no cases in %s: %v", path, err)
	}
	for _, expected := range cases {
		actual, refusal := restoreCase(t, subject, expected)
		if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("%s\nstored: %+v\nrefusal: %v\n(-interpreted +compiled):\n%s", description, expected.Stored, refusal, diff)
		}
	}
}

func restoreCase(t *testing.T, subject Subject, c UpgradeCase) (actual UpgradeCase, refusal error) {
	host := &Host{}
	host.beginOperation(c.Answers)
	p := newCorePlayer(t, subject, Script{}, host)
	stored, err := json.Marshal(c.Stored)
	if err != nil {
		t.Fatal(err)
	}
	actual = UpgradeCase{Stored: c.Stored, Answers: c.Answers}
	effects, refusal := p.callCore(Operation{Kind: Restore}, stored)
	var restored Snapshot
	if refusal == nil {
		snapshot, err := json.Marshal(p.core)
		if err := errors.Join(err, json.Unmarshal(snapshot, &restored)); err != nil {
			t.Fatal(err)
		}
	}
	if len(restored.Tasks) > 0 {
		// A Machine evaluates the arguments that the snapshot lacks as it restores, and a Core only now.
		p.buffer = subject.NewBuffer(host)
		_, refusal = p.callCore(Operation{Kind: RestartTasks}, nil)
	}
	if actual.IsRefused = refusal != nil; actual.IsRefused {
		return actual, refusal
	}
	for _, effect := range reflect.ValueOf(effects).Seq2() {
		if callMethod(effect.Addr().Interface(), "CallHook", t.Context(), subject.NewHooks(host))[0] == true {
			actual.Actions = append(actual.Actions, fmt.Sprint(effect.FieldByName("Kind")))
		}
	}
	restored.normalize(c.Expected)
	actual.Expected = restored
	return actual, nil
}

// normalize removes what the interpreter does not compute: new deadlines and IDs, and values of other Go types.
func (s *Snapshot) normalize(expected Snapshot) {
	s.LastTaskID, s.TaskArguments = expected.LastTaskID, expected.TaskArguments
	maps.DeleteFunc(s.Vars, func(name string, _ jsontext.Value) bool { return expected.Vars[name] == nil })
	for name, deadline := range s.Timers {
		if deadline != StoredDeadline && deadline != "fired" {
			s.Timers[name] = NewDeadline
		}
	}
	for name, id := range s.Tasks {
		s.Tasks[name] = min(id, NewTaskID)
	}
}
