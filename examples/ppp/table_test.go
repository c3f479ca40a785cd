package ppp

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/machine/machinetest"
	"github.com/ordain-go/ordain/spec"
	"github.com/ordain-go/ordain/spec/sim"
)

var states = strings.Fields("initial starting closed stopped closing stopping req-sent ack-rcvd ack-sent opened")

// table has the facts of RFC 1661, section 4.1: for each input, a cell for each
// of states. A cell is the actions and the next state's number, or - if illegal.
var table = []struct {
	input string
	tries int // the restart counter beforehand
	cells string
}{
	{"up", 5, "2 irc,scr,6 - - - - - - - -"},
	{"down", 5, "- - 0 tls,1 0 1 1 1 1 tld,1"},
	{"open", 5, "tls,1 1 irc,scr,6 3 5 5 6 7 8 9"},
	{"close", 5, "0 tlf,0 2 2 4 4 irc,str,4 irc,str,4 irc,str,4 tld,irc,str,4"},
	{"restart", 5, "- - - - str,4 str,5 scr,6 scr,6 scr,8 -"},
	{"restart", 0, "- - - - tlf,2 tlf,3 tlf,3 tlf,3 tlf,3 -"},
	{"rcr good=true", 5, "- - sta,2 irc,scr,sca,8 4 5 sca,8 sca,tlu,9 sca,8 tld,scr,sca,8"},
	{"rcr good=false", 5, "- - sta,2 irc,scr,scn,6 4 5 scn,6 scn,7 scn,6 tld,scr,scn,6"},
	{"rca", 5, "- - sta,2 sta,3 4 5 irc,7 scr,6 irc,tlu,9 tld,scr,6"},
	{"rcn", 5, "- - sta,2 sta,3 4 5 irc,scr,6 scr,6 irc,scr,8 tld,scr,6"},
	{"rtr", 5, "- - sta,2 sta,3 sta,4 sta,5 sta,6 sta,6 sta,6 tld,zrc,sta,5"},
	{"rta", 5, "- - 2 3 tlf,2 tlf,3 6 6 8 tld,scr,6"},
	{"ruc", 5, "- - scj,2 scj,3 scj,4 scj,5 scj,6 scj,7 scj,8 scj,9"},
	{"rxj fatal=false", 5, "- - 2 3 4 5 6 6 8 9"},
	{"rxj fatal=true", 5, "- - tlf,2 tlf,3 tlf,2 tlf,3 tlf,3 tlf,3 tlf,3 tld,irc,str,5"},
	{"rxr", 5, "- - 2 3 4 5 6 7 8 ser,9"},
}

const maxConfigure, maxTerminate = 10, 2

// An outcome is the observable result of a step.
type outcome struct {
	actions, state string
	tries          int
	timerStarted   bool
}

func TestEveryCellOfTheTable(t *testing.T) {
	s := machinetest.Load(t, "ppp.yaml")
	for _, row := range table {
		cells := strings.Fields(row.cells)
		for i, state := range states {
			if actual, expected := simulateInput(t, s, state, row.tries, row.input), parseCell(cells[i], row.tries); actual != expected {
				t.Errorf("%s in %s: got %+v, expected %+v", row.input, state, actual, expected)
			}
		}
	}
}

// parseCell returns the outcome that cell specifies, or the zero outcome for an illegal one.
func parseCell(cell string, tries int) outcome {
	tokens := strings.Split(cell, ",")
	next, err := strconv.Atoi(tokens[len(tokens)-1])
	if err != nil {
		return outcome{}
	}
	o := outcome{state: states[next], tries: tries}
	var actions []string
	for _, token := range tokens[:len(tokens)-1] {
		switch {
		case token == "irc" && slices.Contains(tokens, "str"):
			o.tries = maxTerminate
		case token == "irc":
			o.tries = maxConfigure
		case token == "zrc":
			o.tries, o.timerStarted = 0, true
		case token == "scr" || token == "str":
			o.tries, o.timerStarted = o.tries-1, true
			fallthrough
		default:
			actions = append(actions, token)
		}
	}
	o.actions = strings.Join(actions, " ")
	return o
}

// simulateInput returns the spec's outcome for input, or the zero outcome for a refusal.
func simulateInput(t *testing.T, s *spec.Spec, state string, tries int, input string) outcome {
	t.Helper()
	from := machine.Step{
		State:  state,
		Params: machine.Fields{machine.Int("max-configure", maxConfigure), machine.Int("max-terminate", maxTerminate)},
		Vars:   machine.Fields{machine.Int("tries", tries)},
	}
	if slices.Contains(states[4:9], state) { // those with a timeout in the table
		from.Armed = []string{"restart"}
	}
	var timer timerListener
	m := sim.New(s)
	m.Listener = &timer
	if _, err := m.Restore(from); err != nil {
		t.Fatal(err)
	}
	line, err := sim.NewScript(strings.NewReader(input)).Next()
	if err != nil {
		t.Fatal(err)
	}
	step, err := m.Send(line.Event, line.With)
	if err != nil {
		t.Fatal(err)
	}
	if step.Refused {
		return outcome{}
	}
	return outcome{strings.Join(step.Actions, " "), step.State, m.GetValue(s.FindVar("tries")), timer.started}
}

type timerListener struct {
	sim.NopListener
	started bool
}

func (l *timerListener) OnTimerStart(*sim.Machine, *spec.Event) { l.started = true }
