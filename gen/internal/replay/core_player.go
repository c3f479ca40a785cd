package replay

import (
	"encoding/json/v2"
	"fmt"
	"reflect"
	"testing"
	"time"
)

// A corePlayer runs a script on a generated Core.
type corePlayer struct {
	t            *testing.T
	subject      Subject
	script       Script
	host         *Host
	core, buffer any // pointers
	now          time.Time
}

func newCorePlayer(t *testing.T, subject Subject, script Script, host *Host) *corePlayer {
	p := &corePlayer{t: t, subject: subject, script: script, host: host, buffer: subject.NewBuffer(host), now: Epoch}
	p.createCore(script.Params)
	return p
}

func (p *corePlayer) createCore(params map[string]int) {
	p.setCore(reflect.ValueOf(callFunction(p.subject.NewCore, p.subject.buildOptions(p.script, params)...)[0]))
}

// setCore continues with a copy of value.
func (p *corePlayer) setCore(value reflect.Value) {
	pointer := reflect.New(value.Type())
	pointer.Elem().Set(value)
	p.core = pointer.Interface()
}

func (p *corePlayer) run(op Operation) (any, error) {
	p.now = p.now.Add(op.Delay)
	original := p.core
	snapshot, _ := json.Marshal(original) // it fails before the start
	p.setCore(reflect.ValueOf(original).Elem())

	effects, err := p.callCore(op, snapshot)
	if after, _ := json.Marshal(original); string(after) != string(snapshot) {
		p.t.Errorf("a step of a copy changes the original from %s to %s", snapshot, after)
	}
	if after, _ := json.Marshal(p.core); err != nil && string(after) != string(snapshot) {
		p.t.Errorf("the error %q changes the Core from %s to %s", err, snapshot, after)
	}
	if effects != nil {
		for _, effect := range reflect.ValueOf(effects).Seq2() {
			p.recordEffect(effect)
		}
	}
	if err != nil && op.Kind == Start {
		return nil, err
	}
	return p.core, err
}

func (p *corePlayer) callCore(op Operation, snapshot []byte) (effects any, err error) {
	var results []any
	switch op.Kind {
	case Start:
		results = callMethod(p.core, "Start", p.buffer, p.now)
	case Fire:
		results = callFunction(p.subject.CoreFire[op.Event], appendInts([]any{p.core, p.buffer, p.now}, op.Fields)...)
	case FinishTask, FinishStaleTask:
		results = callFunction(p.subject.CoreFire[op.Event], appendInts([]any{p.core, p.buffer, p.now, op.TaskID}, op.Fields)...)
	case Wait:
		results = callMethod(p.core, "ExpireTimers", p.buffer, p.now)
	case RestartTasks:
		results = callMethod(p.core, "RestartTasks", p.buffer)
	case Restore:
		p.createCore(nil)
		results = callMethod(p.core, "Restore", p.buffer, p.now, snapshot)
	case Unmarshal:
		p.createCore(nil)
		return nil, json.Unmarshal(snapshot, p.core)
	default:
		p.t.Fatalf("a Core has no operation %q", op.Kind)
	}
	err, _ = results[1].(error)
	return results[0], err
}

func (p *corePlayer) recordEffect(effect reflect.Value) {
	if callMethod(effect.Addr().Interface(), "CallHook", p.t.Context(), p.subject.NewHooks(p.host))[0] == true {
		return
	}
	getField := func(name string) any { return effect.FieldByName(name).Interface() }
	switch kind := fmt.Sprint(getField("Kind")); kind {
	case "start timer":
		p.host.RecordCall(kind, getField("Timer"), getField("Deadline").(time.Time).Sub(Epoch))
	case "cancel timer":
		p.host.RecordCall(kind, getField("Timer"))
	case "cancel task":
		p.host.RecordCall(kind, getField("TaskID"))
	default:
		p.host.RecordCall(kind, append(p.subject.GetTaskArguments(effect.Interface()), getField("TaskID"))...)
	}
}
