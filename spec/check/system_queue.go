package check

import (
	"cmp"
	"slices"

	"github.com/ordain-go/ordain/machine"
	"github.com/ordain-go/ordain/spec"
)

// A compiledLink is a link with its queues and its messages.
type compiledLink struct {
	*spec.Link
	search *systemSearch
	queues *queueTable // nil for a start
	// trackedArgs has the arguments that its tracked fields and its route depend on.
	trackedArgs []*spec.Decl
	// senderFields has the tracked fields that are just `sender`. A message omits them until it is
	// delivered, so that it is the same in the queue of every member.
	senderFields []*spec.Decl
	readsSender  bool
	messages     map[string]*message
	wasUsed      bool
}

// A message is what a link carries, with only the tracked fields.
type message struct {
	link   *compiledLink
	fields machine.Fields
	// id numbers the messages to one group.
	id       uint32
	bySender []*message
}

// A linkCall is one call of an action, for one of its links.
type linkCall struct {
	link *compiledLink
	env  *spec.Env
	// resolved has an entry for each sender if the link reads it, and otherwise one.
	resolved []resolvedCall
}

type resolvedCall struct {
	isKnown bool
	message *message // nil if a field or the index is out of range
	index   int      // of the receiver, for RouteIndex
}

func newCompiledLink(search *systemSearch, link *spec.Link) *compiledLink {
	l := &compiledLink{Link: link, search: search, messages: map[string]*message{}}
	reads := link.MemberIndex.ListReads()
	for i, value := range link.Values {
		if reads = append(reads, value.ListReads()...); value.Decl == link.From.Sender && !link.IsStart() && search.isTracked(link.Targets[i]) {
			l.senderFields = append(l.senderFields, link.Targets[i])
		}
	}
	l.readsSender, l.trackedArgs = slices.Contains(reads, link.From.Sender), search.filterTracked(reads)
	return l
}

func (l *compiledLink) newCall(args machine.Fields) linkCall {
	senderCount := 1
	if l.readsSender {
		senderCount = len(l.From.Members)
	}
	l.search.tableBytes += int64(8*l.From.Sender.Slot + 24*senderCount)
	return linkCall{l, l.BuildEnv(args, 0), make([]resolvedCall, senderCount)}
}

func (c *linkCall) resolve(sender *spec.Instance) *resolvedCall {
	r := &c.resolved[min(sender.Member, len(c.resolved)-1)]
	if r.isKnown {
		return r
	}
	l := c.link
	r.isKnown, c.env.Values[l.From.Sender.Slot] = true, sender.Member
	if l.Route == spec.RouteIndex {
		var fits bool
		if r.index, fits = l.MemberIndex.EvalSum(c.env).Narrow(); !fits || !l.To.Sender.Type.AllowsValue(r.index) {
			return r
		}
	}
	if fields, err := l.BuildFields(c.env); err == nil {
		r.message = l.internMessage(slices.DeleteFunc(fields, func(field machine.Field) bool {
			target := l.Targets[slices.IndexFunc(l.Targets, func(d *spec.Decl) bool { return d.Name == field.Name })]
			return !l.search.isTracked(target) || slices.Contains(l.senderFields, target)
		}))
	}
	return r
}

func (l *compiledLink) internMessage(fields machine.Fields) *message {
	m := l.messages[fields.String()]
	if m == nil {
		m = l.newMessage(fields)
		l.messages[fields.String()] = m
	}
	return m
}

func (l *compiledLink) newMessage(fields machine.Fields) *message {
	const bytesPerMessage = 256
	l.search.tableBytes += bytesPerMessage
	count := &l.search.messageCounts[l.To.Index]
	*count++
	return &message{link: l, fields: fields, id: uint32(*count - 1)}
}

// bindSender returns the message with its senderFields.
func (m *message) bindSender(sender *spec.Instance) *message {
	if m.link.senderFields == nil {
		return m
	}
	if m.bySender == nil {
		m.bySender = make([]*message, len(sender.Group.Members))
	}
	if m.bySender[sender.Member] == nil {
		fields := slices.Clone(m.fields)
		for _, d := range m.link.senderFields {
			fields = append(fields, d.BuildField(sender.Member))
		}
		m.bySender[sender.Member] = m.link.newMessage(fields)
	}
	return m.bySender[sender.Member]
}

// A queueTable numbers the contents of the queues from one group to another. They form a trie of message sequences.
type queueTable struct {
	search   *systemSearch
	from, to *spec.Group
	pos      spec.Pos // of its first link
	// firstComponent is the index in a vector of the first queue. They are in order of sender, and then receiver.
	firstComponent int
	hasUnordered   bool

	contents []queueContent // the first is empty
	// appended has the edges of the trie, and overtaken the content without a message other than the oldest.
	appended  map[queueEdge]uint32
	overtaken map[queueEdge]uint32
}

// A queueEdge is a content, with a message.id or a position.
type queueEdge struct{ content, operand uint32 }

// A queueContent has all that most steps need of a queue, in one cache line.
type queueContent struct {
	oldest, newest *message
	length         int32
	// isPromised is set if a message must eventually be delivered.
	isPromised bool
	// withoutNewest is the parent in the trie. withoutOldest is one more than an ID, or zero until it is needed.
	withoutNewest, withoutOldest uint32
	// recent caches the latest edges from this content, by the lowest bits of message.id.
	recent [4]struct{ messageID, content uint32 }
}

func newQueueTable(search *systemSearch, link *spec.Link, firstComponent int) *queueTable {
	return &queueTable{
		search: search, from: link.From, to: link.To, pos: link.Pos, firstComponent: firstComponent,
		contents: []queueContent{{}}, appended: map[queueEdge]uint32{}, overtaken: map[queueEdge]uint32{},
	}
}

func (t *queueTable) findComponent(from, to *spec.Instance) int {
	return t.firstComponent + from.Member*len(t.to.Members) + to.Member
}

// listMessages returns the messages of a content, oldest first.
func (t *queueTable) listMessages(id uint32) []*message {
	messages := make([]*message, t.contents[id].length)
	for i := range slices.Backward(messages) {
		messages[i], id = t.contents[id].newest, t.contents[id].withoutNewest
	}
	return messages
}

func (t *queueTable) appendMessage(id uint32, m *message) uint32 {
	recent := &t.contents[id].recent[m.id%4]
	if recent.messageID == m.id && recent.content != 0 {
		return recent.content
	}
	longer := t.appended[queueEdge{id, m.id}]
	if longer == 0 {
		longer = uint32(len(t.contents))
	}
	if recent.messageID, recent.content = m.id, longer; int(longer) == len(t.contents) {
		const bytesPerContent = 160
		shorter := &t.contents[id]
		t.search.tableBytes, t.appended[queueEdge{id, m.id}] = t.search.tableBytes+bytesPerContent, longer
		t.contents = append(t.contents, queueContent{
			oldest: cmp.Or(shorter.oldest, m), newest: m, length: shorter.length + 1, isPromised: shorter.isPromised || !m.link.IsLossy, withoutNewest: id,
		})
	}
	return longer
}

// removeMessage returns the content without the message at a position.
func (t *queueTable) removeMessage(id uint32, position int) (shorter uint32) {
	content := &t.contents[id]
	switch {
	case position == 0 && content.withoutOldest != 0:
		return content.withoutOldest - 1
	case position == int(content.length)-1:
		return content.withoutNewest
	case position > 0 && t.overtaken[queueEdge{id, uint32(position)}] != 0:
		return t.overtaken[queueEdge{id, uint32(position)}]
	}
	newest := content.newest
	if shorter = t.appendMessage(t.removeMessage(content.withoutNewest, position), newest); position == 0 {
		t.contents[id].withoutOldest = shorter + 1
	} else {
		const bytesPerEntry = 32
		t.search.tableBytes, t.overtaken[queueEdge{id, uint32(position)}] = t.search.tableBytes+bytesPerEntry, shorter
	}
	return shorter
}
