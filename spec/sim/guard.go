package sim

import (
	"fmt"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// An answerSource answers the guard calls of one step. Each guard's given answers are used in
// order. Then those that are marked are repeated, or else its last. With none, the answer is false.
type answerSource struct {
	given     [][]machine.Answer // by Guard.Index
	positions []int              // of the next answer in each of given
	// loop has all the given answers, if any is marked as repeating.
	loop []machine.Answer
	// callbackCount counts the answers from Machine.AnswerGuard, which need not repeat.
	callbackCount int
	// memo has the answers of the running selection, by the call's Expr.Value.
	memo map[int]bool
}

// loadAnswers sets the answers for the next step: answers, and then the fields that
// name a guard and not one of decls. It returns the other fields.
func (m *Machine) loadAnswers(answers []machine.Answer, decls []*spec.Decl, fields machine.Fields) (otherFields machine.Fields, err error) {
	guards := m.spec.Guards
	if len(guards) == 0 && len(answers) == 0 {
		return fields, nil
	}
	names := make([]string, len(guards))
	for i, guard := range guards {
		names[i] = guard.Name
	}
	for _, field := range fields {
		switch isDeclared := slices.ContainsFunc(decls, func(d *spec.Decl) bool { return d.Name == field.Name }); {
		case isDeclared || !slices.Contains(names, field.Name):
			otherFields = append(otherFields, field)
		case field.Value.Kind != machine.BoolKind:
			return nil, fmt.Errorf("the answer of guard `%s` must be true or false, not %#.80q", field.Name, field.Value.String())
		default:
			answers = append(slices.Clip(answers), machine.Answer{Guard: field.Name, Value: field.Value.Int != 0})
		}
	}
	m.answers = answerSource{given: make([][]machine.Answer, len(guards)), positions: make([]int, len(guards)), memo: map[int]bool{}}
	for _, answer := range answers {
		index := slices.Index(names, answer.Guard)
		if index < 0 {
			return nil, newUnknownNameError("guard", answer.Guard, names)
		}
		m.answers.given[index] = append(m.answers.given[index], answer)
	}
	if slices.ContainsFunc(answers, isRepeating) {
		m.answers.loop = slices.Clone(answers)
	}
	return otherFields, nil
}

func isRepeating(answer machine.Answer) bool { return answer.Repeats }

func (m *Machine) callGuard(call *spec.Expr) bool {
	answer, isKnown := m.answers.memo[call.Value]
	if isKnown {
		return answer
	}
	switch given, position := m.answers.given[call.Guard.Index], &m.answers.positions[call.Guard.Index]; {
	case *position < len(given):
		answer = given[*position].Value
		if *position++; *position == len(given) && isRepeating(given[len(given)-1]) {
			*position = slices.IndexFunc(given, isRepeating)
		} else if *position == len(given) && m.AnswerGuard == nil {
			*position--
		}
	case m.AnswerGuard != nil:
		answer = m.AnswerGuard(call.Guard)
		m.answers.callbackCount++
	}
	m.answers.memo[call.Value] = answer
	m.step.Guards = append(m.step.Guards, machine.Answer{Guard: call.Guard.Name, Value: answer})
	return answer
}
