package executor_test

import (
	"context"
	"encoding/json/jsontext"
	"math/big"
	"os"
	"testing"
	"time"

	"github.com/ordain-go/ordain/executor"
)

type treeNode struct {
	Name     string              `json:"name" jsonschema:"<a> & é"`
	Children []treeNode          `json:"children"`
	Next     *treeNode           `json:"next"`
	ByName   map[string]treeNode `json:"by_name,omitempty"`
}

type priority string

func (priority) Enum() []string { return []string{"low", "high"} }

type mixedArguments struct {
	keyArguments
	Timeout  time.Duration
	Deadline time.Time
	Digest   [2]byte
	Data     []byte
	Quoted   bool `json:"quoted,string"`
	Small    int8 `json:"small,omitzero"`
	Big      *big.Int
	Priority *priority
	Counts   map[int]float64
	Raw      jsontext.Value
	Any      any
}

// newSchemaConfig returns an agent whose schemas cover recursion and each special case of schema inference.
func newSchemaConfig(model executor.Model) executor.Config[treeNode] {
	external := newRawTool("external", func() (string, error) { return "ran", nil })
	external.Schema = []byte(`{"type": "object", "properties": {"z": {"const": 9007199254740993}, "a": {"$ref": "#"}}}`)
	return executor.Config[treeNode]{
		Model: model, Suspend: &executor.BuiltinTool{Name: "ask"},
		Tools: []executor.Tool{
			executor.NewTool("tree", "", func(_ context.Context, in treeNode) (treeNode, error) { return in, nil }),
			executor.NewTool("mixed", "", func(_ context.Context, in mixedArguments) (mixedArguments, error) { return in, nil }),
			external,
		},
	}
}

// The first release wrote the file, with the call ID "a" three times. Never regenerate it.
func TestReleasedCheckpointWithRecursiveSchemaResumes(t *testing.T) {
	stored, err := os.ReadFile("testdata/checkpoint-v1-schemas.json")
	requireNoError(t, err)
	checkpoint, err := executor.ParseCheckpoint(stored)
	requireNoError(t, err)

	var sent []executor.Message
	config := newSchemaConfig(modelFunc(func(request *executor.Request) (executor.Reply, error) {
		sent = request.Messages
		return newCallReply("submit_result", `{"name":"root","children":[],"next":null}`), nil
	}))
	result, err := executor.Resume(t.Context(), config, checkpoint, "The first.")
	requireNoError(t, err)
	assertEqual(t, "result", result.Value.Name, "root")
	assertEqual(t, "sent call IDs", listCallIDs(t, sent), []string{"a", "call_1_1", "call_2_0"})
	assertEqual(t, "stored call IDs", listCallIDs(t, checkpoint.Messages), []string{"a", "a", "a"})

	// Arguments are decoded, and results encoded, as in that release.
	for i, call := range checkpoint.Messages[1].Calls {
		output, err := config.Tools[i].Run(t.Context(), []byte(call.Args))
		requireNoError(t, err)
		assertEqual(t, "output of "+call.Name, output, checkpoint.Messages[2].Results[i].Content)
	}
}
