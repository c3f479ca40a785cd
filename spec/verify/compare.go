package verify

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine"
)

// CompareSteps returns an error that describes how actual differs from expected, the
// model's step for the same input. It returns nil, without allocating, if they agree on
// guard answers, refusal, failure, actions and state, and on args and vars unless those of actual are
// nil. Field order and the text of a reason or an error are ignored.
func CompareSteps(expected, actual machine.Step) error { return compareSteps(&expected, &actual) }

func compareSteps(expected, actual *machine.Step) error {
	switch {
	case !slices.Equal(expected.Guards, actual.Guards):
		return newAnswersError(expected.Guards, actual.Guards)
	case actual.Error != "" && expected.Error == "":
		return fmt.Errorf("the step failed: %.200q", actual.Error)
	case expected.Error != "" && actual.Error == "":
		return fmt.Errorf("the step succeeded, but fails in the spec: %s", expected.Error)
	case actual.Refused && !expected.Refused:
		return fmt.Errorf("`%s` was refused, but the spec accepts it", expected.Input())
	case expected.Refused && !actual.Refused:
		return fmt.Errorf("`%s` was accepted, but the spec refuses it in `%s`: %s", expected.Input(), expected.FormatState(), string(expected.Reason))
	case !slices.Equal(expected.Actions, actual.Actions):
		return newMismatchError("the actions are", strings.Join(expected.Actions, ", "), strings.Join(actual.Actions, ", "))
	case actual.Args != nil && len(actual.Args) != len(actual.Actions):
		return fmt.Errorf("`args` has %d objects, expected %d, one for each action", len(actual.Args), len(actual.Actions))
	}
	for i, args := range actual.Args {
		if expectedArgs := getArgs(expected, i); !areFieldsEqual(expectedArgs, args) {
			return newFieldsMismatchError("the arguments of `"+expected.Actions[i]+"` are", expectedArgs, args)
		}
	}
	switch {
	case expected.State != actual.State || !slices.Equal(expected.States, actual.States):
		return newMismatchError("the state is", expected.FormatState(), actual.FormatState())
	case actual.Vars != nil && !areFieldsEqual(expected.Vars, actual.Vars):
		return newFieldsMismatchError("the changed vars are", expected.Vars, actual.Vars)
	}
	return nil
}

// getArgs returns the arguments of the step's action at index, or nil.
func getArgs(step *machine.Step, index int) machine.Fields {
	if index >= len(step.Args) {
		return nil
	}
	return step.Args[index]
}

// newAnswersError describes the first difference between two unequal lists of answers.
func newAnswersError(expected, actual []machine.Answer) error {
	i := countCommonPrefix(expected, actual)
	switch {
	case i == len(actual):
		return fmt.Errorf("`guards` lacks answer %d: the spec calls the guard `%s`", i+1, expected[i].Guard)
	case i == len(expected):
		return fmt.Errorf("`guards` has a surplus answer %d, of %#.80q: the spec makes no such call", i+1, actual[i].Guard)
	case expected[i].Guard != actual[i].Guard:
		return fmt.Errorf("answer %d in `guards` is of %#.80q, but the spec calls the guard `%s`", i+1, actual[i].Guard, expected[i].Guard)
	}
	return fmt.Errorf("answer %d in `guards` is %t, but `%s` returned %t", i+1, actual[i].Value, expected[i].Guard, expected[i].Value)
}

// areFieldsEqual ignores order. The names in expected must be distinct.
func areFieldsEqual(expected, actual machine.Fields) bool {
	return len(expected) == len(actual) && !slices.ContainsFunc(expected, func(f machine.Field) bool { return !slices.Contains(actual, f) })
}

func newFieldsMismatchError(subject string, expected, actual machine.Fields) error {
	// JSON distinguishes the string "1" from the number 1.
	formatFields := func(f machine.Fields) string {
		data, _ := json.Marshal(f, jsontext.AllowDuplicateNames(true)) // it never fails
		return string(data)
	}
	return newMismatchError(subject, formatFields(expected), formatFields(actual))
}

func newMismatchError(subject, expected, actual string) error {
	quoteText := func(text string) string {
		if text == "" {
			return "none"
		}
		return fmt.Sprintf("%#.400q", text)
	}
	return fmt.Errorf("%s %s, but the spec expects %s", subject, quoteText(actual), quoteText(expected))
}
