package diagram

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A Sequence is a system's run, in which each message is matched with the lines that send and take it.
type Sequence struct {
	System *spec.System
	Lines  []SequenceLine
	// RunStarts has the index of each line that starts the system. A trace may hold several runs.
	RunStarts []int
	// Messages is in the order of sending.
	Messages []*Message

	queues map[*spec.Instance]map[*spec.Instance][]*Message // by receiver and sender
	starts map[*spec.Instance]*Message                      // those whose start line has not come
}

// A SequenceLine is one trace line.
type SequenceLine struct {
	machine.Step
	Index    int
	Instance *spec.Instance
	// Taken is the message that the line delivers or loses, or that starts its instance. It may be nil.
	Taken *Message
	// Outgoing has the messages that the line sends.
	Outgoing []*Message
	// Crossed has the messages that Instance has sent to the sender of Taken, and that are still queued.
	Crossed []*Message
}

// DescribeArrival returns phrases on how Taken arrives, such as "duplicate" and "sent in step 3".
// It has none for an ordinary delivery of what the previous line sent.
func (l SequenceLine) DescribeArrival() (phrases []string) {
	if l.Taken == nil {
		return nil
	}
	if l.Lost {
		phrases = append(phrases, fmt.Sprint("lost in step ", l.Index))
	}
	if l.Taken.TakenAt[0] < l.Index {
		phrases = append(phrases, "duplicate")
	}
	if l.Taken.SentAt < l.Index-1 {
		phrases = append(phrases, fmt.Sprint("sent in step ", l.Taken.SentAt))
	}
	if l.Overtakes > 0 {
		phrases = append(phrases, fmt.Sprint("overtakes ", l.Overtakes))
	}
	for _, other := range l.Crossed {
		if phrase := "crosses " + other.Link.Event.Name; !slices.Contains(phrases, phrase) {
			phrases = append(phrases, phrase)
		}
	}
	return phrases
}

// A Message is one use of a link for one receiver: an event, or a start.
type Message struct {
	Link     *spec.Link
	From, To *spec.Instance
	Fields   machine.Fields
	// SentAt is the index of the line that sends it. TakenAt has each line that delivers or loses it.
	SentAt  int
	TakenAt []int
	// RemovedAt is the index of the line at which it leaves its queue, or -1 if it never does.
	RemovedAt int
}

// String returns the message as "vote yes=true" or "(start) limit=3".
func (m *Message) String() string {
	name := "(start)"
	if !m.Link.IsStart() {
		name = m.Link.Event.Name
	}
	return strings.TrimSpace(name + " " + m.Fields.String())
}

// NewSequence returns a run with no lines.
func NewSequence(system *spec.System) *Sequence {
	return &Sequence{System: system, queues: map[*spec.Instance]map[*spec.Instance][]*Message{}, starts: map[*spec.Instance]*Message{}}
}

// AddLine appends a line that the system's interpreter returned, such as one of a counterexample
// or the Expected of a frame from verify. It panics if the system does not allow the line.
func (s *Sequence) AddLine(step machine.Step) {
	line := SequenceLine{Step: step, Index: len(s.Lines), Instance: s.System.FindInstance(step.ID)}
	switch {
	case step.From != "":
		s.takeMessage(&line)
	case step.IsStart() && line.Instance.Group.IsStartedByLink:
		line.Taken = s.starts[line.Instance]
		line.Taken.TakenAt, line.Taken.RemovedAt = []int{len(s.Lines)}, len(s.Lines)
		delete(s.starts, line.Instance)
	case step.IsStart() && s.isFirstToStart(line.Instance):
		s.beginRun()
	}
	s.sendMessages(&line)
	s.Lines = append(s.Lines, line)
}

func (s *Sequence) isFirstToStart(instance *spec.Instance) bool {
	return !slices.ContainsFunc(s.System.Instances[:instance.Index], func(other *spec.Instance) bool { return !other.Group.IsStartedByLink })
}

// beginRun drops the messages of any earlier run.
func (s *Sequence) beginRun() {
	s.RunStarts = append(s.RunStarts, len(s.Lines))
	for receiver := range s.queues {
		s.dropMessages(receiver)
	}
	for _, m := range s.starts {
		m.RemovedAt = len(s.Lines)
	}
	clear(s.starts)
}

func (s *Sequence) takeMessage(line *SequenceLine) {
	sender, queues := s.System.FindInstance(line.From), s.queues[line.Instance]
	line.Taken = queues[sender][line.Overtakes]
	if sender != line.Instance && !line.Lost && line.Taken.TakenAt == nil {
		line.Crossed = slices.DeleteFunc(slices.Clone(s.queues[sender][line.Instance]), func(m *Message) bool { return m.TakenAt != nil })
	}
	line.Taken.TakenAt = append(line.Taken.TakenAt, len(s.Lines))
	if !line.Duplicated {
		line.Taken.RemovedAt = len(s.Lines)
		queues[sender] = slices.Delete(queues[sender], line.Overtakes, line.Overtakes+1)
	}
}

func (s *Sequence) dropMessages(receiver *spec.Instance) {
	for _, queue := range s.queues[receiver] {
		for _, m := range queue {
			m.RemovedAt = len(s.Lines)
		}
	}
	delete(s.queues, receiver)
}

// sendMessages pairs line.Sent with the links of the line's actions. Sent ends early if the step failed.
func (s *Sequence) sendMessages(line *SequenceLine) {
	group, receivers := line.Instance.Group, line.Sent
	for call := 0; len(receivers) > 0; call++ {
		var args machine.Fields
		if line.Args != nil {
			args = line.Args[call]
		}
		for _, link := range group.ListLinks(group.Spec.FindAction(line.Actions[call])) {
			receiverCount := 1
			if link.Route == spec.RouteAll {
				receiverCount = len(link.To.Members)
			}
			fields, _ := link.BuildFields(link.BuildEnv(args, line.Instance.Member)) // after an error, no receiver remains
			for ; receiverCount > 0 && len(receivers) > 0; receiverCount, receivers = receiverCount-1, receivers[1:] {
				m := &Message{Link: link, From: line.Instance, To: s.System.FindInstance(receivers[0]), Fields: fields, SentAt: len(s.Lines), RemovedAt: -1}
				s.Messages, line.Outgoing = append(s.Messages, m), append(line.Outgoing, m)
				s.enqueueMessage(m)
			}
		}
	}
}

func (s *Sequence) enqueueMessage(m *Message) {
	if m.Link.IsStart() {
		s.dropMessages(m.To)
		s.starts[m.To] = m
		return
	}
	if s.queues[m.To] == nil {
		s.queues[m.To] = map[*spec.Instance][]*Message{}
	}
	s.queues[m.To][m.From] = append(s.queues[m.To][m.From], m)
}

// ListInstances returns the instances that have a line or are sent a message, in the system's order.
func (s *Sequence) ListInstances() []*spec.Instance {
	takesPart := make([]bool, len(s.System.Instances))
	for _, line := range s.Lines {
		takesPart[line.Instance.Index] = true
	}
	for _, m := range s.Messages {
		takesPart[m.To.Index] = true
	}
	return slices.DeleteFunc(slices.Clone(s.System.Instances), func(instance *spec.Instance) bool { return !takesPart[instance.Index] })
}
