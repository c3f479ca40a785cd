package sim

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"strconv"
	"time"

	"github.com/ordain-go/ordain/machine"
)

var errIncomplete = errors.New("unexpected end of JSON input")

// A stepDecoder reads trace lines without reflection, for speed. A null is an
// absent value, while an empty `args` or `vars` is not nil.
type stepDecoder struct {
	json jsontext.Decoder
	line bytes.Buffer
	step *machine.Step
	err  error // the first in this line; every read after it does nothing

	// names has recent short strings, by hash, since a trace repeats a few.
	names [256]string

	strings    listArena[string]
	fields     listArena[machine.Field]
	fieldLists listArena[machine.Fields]
	answers    listArena[machine.Answer]
}

var nameSeed = maphash.MakeSeed()

// keys has what a trace line may hold. The first is the mark of a start line.
var keys = [...]struct {
	name string
	read func(*stepDecoder)
}{
	{"params", func(d *stepDecoder) { d.step.Params = d.readFields() }},
	{"event", func(d *stepDecoder) { d.step.Event = d.readString() }},
	{"actions", func(d *stepDecoder) { d.step.Actions = d.readList(&d.strings, (*stepDecoder).readString) }},
	{"state", func(d *stepDecoder) { d.step.State = d.readString() }},
	{"time", func(d *stepDecoder) { d.step.Time = d.readTime() }},
	{"id", func(d *stepDecoder) { d.step.ID = d.readID() }},
	{"with", func(d *stepDecoder) { d.step.With = d.readFields() }},
	{"vars", func(d *stepDecoder) { d.step.Vars = d.readFields() }},
	{"args", func(d *stepDecoder) { d.step.Args = d.readList(&d.fieldLists, (*stepDecoder).readFields) }},
	{"refused", func(d *stepDecoder) { d.step.Refused = d.readBool() }},
	{"reason", func(d *stepDecoder) { d.step.Reason = machine.Reason(d.readString()) }},
	{"error", func(d *stepDecoder) { d.step.Error = d.readString() }},
	{"restored", func(d *stepDecoder) { d.step.Restored = d.readBool() }},
	{"armed", func(d *stepDecoder) { d.step.Armed = d.readList(&d.strings, (*stepDecoder).readString) }},
	{"states", func(d *stepDecoder) { d.step.States = d.readList(&d.strings, (*stepDecoder).readString) }},
	{"guards", func(d *stepDecoder) { d.step.Guards = d.readList(&d.answers, (*stepDecoder).readAnswer) }},
	{"tasks", func(d *stepDecoder) { d.step.Tasks = d.readList(&d.strings, (*stepDecoder).readString) }},
	{"history", func(d *stepDecoder) { d.unmarshalValue(&d.step.History, "an object of arrays of states") }},
	{"from", func(d *stepDecoder) { d.step.From = d.readString() }},
	{"sent", func(d *stepDecoder) { d.step.Sent = d.readList(&d.strings, (*stepDecoder).readString) }},
	{"overtakes", func(d *stepDecoder) { d.unmarshalValue(&d.step.Overtakes, "an integer") }},
	{"duplicated", func(d *stepDecoder) { d.step.Duplicated = d.readBool() }},
	{"lost", func(d *stepDecoder) { d.step.Lost = d.readBool() }},
}

// The library's search for repeated names is slow, and few of them matter here.
var jsonOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true)}

// decodeObject reads a line that starts with `{` and ends in no space. step must be zero.
func (d *stepDecoder) decodeObject(line []byte, step *machine.Step) error {
	d.line, d.step, d.err = *bytes.NewBuffer(line), step, nil
	d.json.Reset(&d.line, jsonOptions...)
	var seen uint
	for d.skipToken(); d.hasMore('}'); {
		i := d.readKey()
		switch {
		case i < 0:
			d.readValue()
		case seen&(1<<i) != 0:
			d.failDecoding(fmt.Errorf("`%s` is given twice", keys[i].name))
		default:
			seen |= 1 << i
			keys[i].read(d)
		}
	}
	switch {
	case d.err != nil:
		return fmt.Errorf("bad trace line: %w", rewriteJSONError(d.err))
	case d.json.InputOffset() < int64(len(line)):
		return fmt.Errorf("bad trace line: more follows the object, after byte %d", d.json.InputOffset())
	case d.step.IsStart() && seen&1 == 0:
		return errors.New("a trace line needs `event` or `params`")
	case d.step.Restored && !d.step.IsStart():
		return errors.New("a `restored` line is a start line, and has no `event`")
	}
	return nil
}

// readKey returns the index in keys of the next member's name, or -1.
func (d *stepDecoder) readKey() int {
	quoted := d.readValue()
	if d.err != nil {
		return -1
	}
	if i := findKey(quoted[1 : len(quoted)-1]); i >= 0 {
		return i
	}
	return findKey(d.unquoteString(quoted))
}

func findKey(name []byte) int {
	for i := range keys {
		if keys[i].name == string(name) {
			return i
		}
	}
	return -1
}

// rewriteJSONError rewords the JSON library's errors.
func rewriteJSONError(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errIncomplete
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w, at byte %d", syntax.Err, syntax.ByteOffset+1)
	}
	return err
}

func (d *stepDecoder) failDecoding(err error) {
	if d.err == nil {
		d.err = err
	}
}

// failMismatch fails for the value just read, unless it is null.
func (d *stepDecoder) failMismatch(found jsontext.Value, expected string) {
	if d.err == nil && found.Kind() != 'n' {
		d.err = fmt.Errorf("%#.80q must be %s, not %#.40q", d.json.StackPointer()[1:], expected, []byte(found))
	}
}

func (d *stepDecoder) skipToken() {
	if d.err == nil {
		_, d.err = d.json.ReadToken()
	}
}

// readValue returns the next value, which is valid until the next read.
func (d *stepDecoder) readValue() (v jsontext.Value) {
	if d.err == nil {
		v, d.err = d.json.ReadValue()
	}
	return v
}

// enterValue enters an object or an array, or passes over what is there instead.
func (d *stepDecoder) enterValue(kind jsontext.Kind, expected string) bool {
	if d.err != nil || d.json.PeekKind() != kind {
		d.failMismatch(d.readValue(), expected)
		return false
	}
	d.skipToken()
	return true
}

// hasMore reports whether the open object or array has another element, and consumes its end if not.
func (d *stepDecoder) hasMore(end jsontext.Kind) bool {
	if d.err == nil && d.json.PeekKind() != end {
		return true
	}
	d.skipToken()
	return false
}

func (d *stepDecoder) unquoteString(v jsontext.Value) []byte {
	if v.Kind() != '"' {
		d.failMismatch(v, "a string")
		return nil
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	text, err := jsontext.AppendUnquote(nil, v)
	d.failDecoding(err)
	return text
}

func (d *stepDecoder) internString(text []byte) string {
	const longest = 64
	if len(text) > longest {
		return string(text)
	}
	slot := &d.names[maphash.Bytes(nameSeed, text)%uint64(len(d.names))]
	if *slot != string(text) {
		*slot = string(text)
	}
	return *slot
}

func (d *stepDecoder) readString() string { return d.internString(d.unquoteString(d.readValue())) }

// readID takes a number too, such as a process's. IDs are too many to intern.
func (d *stepDecoder) readID() string {
	v := d.readValue()
	if v.Kind() == '0' {
		return string(v)
	}
	return string(d.unquoteString(v))
}

// readTime is zero unless it is in the form of RFC 3339. Nothing depends on it, so
// other writers may use any form.
func (d *stepDecoder) readTime() (t time.Time) {
	if v := d.readValue(); v.Kind() != '"' || t.UnmarshalJSON(v) != nil {
		return time.Time{}
	}
	return t
}

func (d *stepDecoder) readBool() bool {
	v := d.readValue()
	if v.Kind() != 't' && v.Kind() != 'f' {
		d.failMismatch(v, "true or false")
	}
	return v.Kind() == 't'
}

// unmarshalValue uses reflection, for the keys that few lines have.
func (d *stepDecoder) unmarshalValue[T any](target *T, expected string) {
	if v := d.readValue(); d.err == nil && json.Unmarshal(v, target) != nil {
		d.failMismatch(v, expected)
	}
}

func (d *stepDecoder) readFields() machine.Fields {
	if !d.enterValue('{', "an object") {
		return nil
	}
	for d.hasMore('}') {
		name := d.readString()
		d.fields.appendItem(machine.Field{Name: name, Value: d.readFieldValue(name)})
	}
	return d.fields.takeList()
}

func (d *stepDecoder) readFieldValue(name string) machine.Value {
	v := d.readValue()
	switch v.Kind() {
	case '"':
		return machine.EnumValue(d.internString(d.unquoteString(v)))
	case 't', 'f':
		return machine.BoolValue(v.Kind() == 't')
	default:
		n, err := strconv.Atoi(string(v))
		if err != nil {
			d.failDecoding(fmt.Errorf("%#.80q must be a bool, a whole number or a name, not %#.40q", name, []byte(v)))
		}
		return machine.IntValue(n)
	}
}

func (d *stepDecoder) readAnswer() (answer machine.Answer) {
	hasValue := false
	for isObject := d.enterValue('{', "an object"); isObject && d.hasMore('}'); {
		switch string(d.unquoteString(d.readValue())) {
		case "name":
			answer.Guard = d.readString()
		case "answer":
			hasValue = d.json.PeekKind() != 'n'
			answer.Value = d.readBool()
		case "repeats":
			answer.Repeats = d.readBool()
		default:
			d.readValue()
		}
	}
	if answer.Guard == "" || !hasValue {
		d.failDecoding(errors.New("each object in `guards` needs `name` and `answer`"))
	}
	return answer
}

func (d *stepDecoder) readList[T any](arena *listArena[T], readItem func(*stepDecoder) T) []T {
	if !d.enterValue('[', "an array") {
		return nil
	}
	for d.hasMore(']') {
		arena.appendItem(readItem(d))
	}
	return arena.takeList()
}
