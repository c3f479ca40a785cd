package segment_test

import (
	"encoding/json/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/ordain-go/ordain/segment"
)

func TestMessageKeys(t *testing.T) {
	at := time.Unix(0, 0).UTC()
	for expected, m := range map[string]segment.Message{
		`{"t":"hello","v":1,"thread":"x","script":"a;b","segments":["a","b"],"tty":true,"reason":"r"}`: {
			Type: segment.Hello, Version: segment.Protocol, Thread: "x", Script: "a;b", Segments: []string{"a", "b"}, Terminal: true, Reason: "r",
		},
		`{"t":"b"}`:                          {Type: segment.Begin},
		`{"t":"o","i":1,"d":"x","s":"both"}`: {Type: segment.Output, Index: 1, Data: "x", Stream: segment.Both},
		`{"t":"e","c":0}`:                    {Type: segment.End, Code: new(0)},
		`{"t":"lossy"}`:                      {Type: segment.Lossy},
		`{"timing":{"started":"1970-01-01T00:00:00Z","ended":"1970-01-01T00:00:00Z","elapsed_ns":5},"t":"d","c":2}`: {
			Type: segment.Done, Code: new(2), Timing: segment.Timing{Started: at, Ended: at, ElapsedNS: 5},
		},
	} {
		if actual, err := json.Marshal(m); string(actual) != expected {
			t.Errorf("got %s and %v, expected %s", actual, err, expected)
		}
	}
}

func TestReportRefusesTheLastMessage(t *testing.T) {
	messages := map[string]segment.Message{
		"hello":            {Type: segment.Hello, Version: segment.Protocol, Segments: []string{"a", "b"}},
		"newerVersion":     {Type: segment.Hello, Version: segment.Protocol + 1},
		"begin-1":          {Type: segment.Begin, Index: -1},
		"begin0":           {Type: segment.Begin},
		"begin1":           {Type: segment.Begin, Index: 1},
		"begin2":           {Type: segment.Begin, Index: 2},
		"output0":          {Type: segment.Output, Data: "x"},
		"output1":          {Type: segment.Output, Index: 1, Data: "x"},
		"maxOutput0":       {Type: segment.Output, Data: strings.Repeat("x", segment.MaxOutput)},
		"end0":             {Type: segment.End, Code: new(0)},
		"end1":             {Type: segment.End, Index: 1, Code: new(0)},
		"endWithoutStatus": {Type: segment.End},
		"lossy":            {Type: segment.Lossy},
		"done":             {Type: segment.Done, Code: new(0)},
		"unknown":          {Type: "?"},
	}
	for _, order := range []string{
		"begin0", "done", "newerVersion", "hello hello", "hello unknown", "hello begin-1", "hello begin2", "hello output0", "hello end0",
		"hello begin0 begin1", "hello begin0 output1", "hello begin0 end1", "hello begin0 endWithoutStatus", "hello begin0 done",
		"hello begin0 end0 begin0", "hello begin1 end1 begin0", "hello begin0 end0 output0", "hello done begin0", "hello done done",
		"hello begin0 lossy end0 begin1 output1", "hello lossy lossy", "hello begin0 maxOutput0 end0 begin1 output1",
	} {
		var actual, expected segment.Report
		names := strings.Fields(order)
		for i, name := range names {
			isLast := i == len(names)-1
			if err := actual.Add(messages[name]); (err != nil) != isLast {
				t.Errorf("%s: message %d returned %v", order, i, err)
			}
			if !isLast {
				_ = expected.Add(messages[name]) // as above
			}
		}
		if !cmp.Equal(actual, expected, cmpopts.IgnoreUnexported(actual), cmp.Comparer(func(a, b []byte) bool { return string(a) == string(b) })) {
			t.Errorf("%s: the refused message changed the report", order)
		}
	}
}

func TestSummary(t *testing.T) {
	newTiming := func(from, length time.Duration) segment.Timing {
		return segment.Timing{Started: time.Unix(0, int64(from)), ElapsedNS: int64(length)}
	}
	report := segment.Report{Code: new(0), Timing: newTiming(0, 2*time.Second), Results: []segment.Result{
		{Source: "make", Began: true, Code: new(2), Timing: newTiming(0, 1500*time.Millisecond)},
		{Source: "cat <<E\nbody\nE"},
		{Source: "echo \x1b[2J", Began: true, Code: new(0), Timing: newTiming(1500*time.Millisecond, 1234567)},
	}}
	expected := `  #  status        time                        command
  0  2             1.5s  ###############       make
  1  skipped                                   cat <<E ...
  2  0           1.23ms                 #      echo �[2J`
	if diff := cmp.Diff(expected, report.Summary()); diff != "" {
		t.Error(diff)
	}
}
