package machinetest

import (
	"context"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/examples/commit"
	"github.com/ordain-go/ordain/machine"
)

func TestSystemSuiteFailsIfAnEventIsDropped(t *testing.T) {
	suite := SystemSuite{
		System: LoadSystem(t, "../../examples/commit/commit.yaml"),
		New: func(ctx context.Context, observer machine.Observer) (Instances, error) {
			system := commit.New(commit.Config{Observers: []machine.Observer{observer}})
			events := map[string]func(int, Values){"participant.checked": func(int, Values) {}}
			return Instances{Events: events, Close: system.Stop}, system.Start(ctx)
		},
	}
	for name, choices := range map[string][]systemChoice{"fair event": nil, "chosen event": {{}}} {
		err := suite.runChoices(t, choices)
		if err == nil || !strings.Contains(err.Error(), "`checked` was sent to `participant[0]`, but the trace has no line for it") {
			t.Errorf("%s: got %v, expected a failure for the dropped event", name, err)
		} else if strings.Contains(err.Error(), "participant[0]: checking") {
			t.Errorf("%s: the state column repeats the instance:\n%v", name, err)
		}
	}
}
