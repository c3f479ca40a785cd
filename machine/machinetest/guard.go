package machinetest

import (
	"math/rand/v2"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

// AnswerGuard returns the answer that the suite has chosen for a guard. The adapter calls
// it in place of the system's real condition.
func (r *Recorder) AnswerGuard(name string) bool {
	if !slices.ContainsFunc(r.spec.Guards, func(g *spec.Guard) bool { return g.Name == name }) {
		r.Errorf("the spec has no guard %q", name)
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	answer := getNthAnswer(r.answers, name, r.guardCallCounts[name])
	r.guardCallCounts[name]++
	return answer
}

// setAnswers sets the answers for every step until the next call.
func (r *Recorder) setAnswers(answers []machine.Answer) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers = answers
	clear(r.guardCallCounts)
}

// getNthAnswer returns the result of a step's nth call to guard, as [sim.Machine.Apply]
// does: the guard's last answer repeats, and with none the result is false.
func getNthAnswer(answers []machine.Answer, guard string, nth int) (result bool) {
	for _, answer := range answers {
		if answer.Guard == guard && nth >= 0 {
			result, nth = answer.Value, nth-1
		}
	}
	return result
}

// answersPerGuard is how many calls to one guard in a step get independent answers.
const answersPerGuard = 3

// generateAnswers returns pseudo-random answers for one operation. Seed 0 answers false throughout.
func generateAnswers(guards []*spec.Guard, seed uint64) (answers []machine.Answer) {
	if seed == 0 || len(guards) == 0 {
		return nil
	}
	source := rand.NewPCG(seed, 0)
	for _, guard := range guards {
		for range answersPerGuard {
			answers = append(answers, machine.Answer{Guard: guard.Name, Value: source.Uint64()&1 != 0})
		}
	}
	return answers
}

// restrictAnswers keeps only each guard's first answer, unless the system reports complete
// steps. Any other system may call a guard more or less often than the model does.
func (s *Suite) restrictAnswers(answers []machine.Answer) (restricted []machine.Answer) {
	if s.reportsSteps {
		return answers
	}
	for _, answer := range answers {
		if !slices.ContainsFunc(restricted, func(kept machine.Answer) bool { return kept.Guard == answer.Guard }) {
			restricted = append(restricted, answer)
		}
	}
	return restricted
}

// shrinkAnswers returns variants of answers with all, or one, removed.
func shrinkAnswers(answers []machine.Answer) (simpler [][]machine.Answer) {
	if len(answers) > 1 {
		simpler = append(simpler, nil)
	}
	for i := range answers {
		simpler = append(simpler, slices.Concat(answers[:i], answers[i+1:]))
	}
	return simpler
}

// testAcceptance reports whether some, and whether all, guard answers make model accept
// the event. Afterwards conditions read the given fields.
func testAcceptance(model *sim.Machine, event *spec.Event, with machine.Fields) (some, all bool) {
	if len(model.GetSpec().Guards) == 0 {
		accepted := model.WouldAccept(event, with)
		return accepted, accepted
	}
	var sequence []bool
	position := 0
	model.AnswerGuard = func(*spec.Guard) bool {
		if position++; position > len(sequence) {
			sequence = append(sequence, false)
		}
		return sequence[position-1]
	}
	defer func() { model.AnswerGuard = nil }()
	for all = true; all || !some; position = 0 {
		accepted := model.WouldAccept(event, with)
		some, all = some || accepted, all && accepted
		for len(sequence) > 0 && sequence[len(sequence)-1] {
			sequence = sequence[:len(sequence)-1]
		}
		if len(sequence) == 0 {
			break
		}
		sequence[len(sequence)-1] = true
	}
	return some, all
}
