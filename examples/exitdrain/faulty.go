package exitdrain

// DrainFirst is a faulty [Manager.Supervise] that starts the drain timeout before
// the exit, and so warns about any child that runs for more than a second.
func (m Manager) DrainFirst(child Child) {
	text := m.drainStderr(child, readTail(child.Stderr))
	m.Publish(child.Wait(), text)
}

// DrainWithoutLimit is a faulty [Manager.Supervise] that hangs for as long as a
// grandchild holds stderr open.
func (m Manager) DrainWithoutLimit(child Child) {
	tail := readTail(child.Stderr)
	code := child.Wait()
	m.Publish(code, <-tail)
}

// PublishFirst is a faulty [Manager.Supervise] that loses the child's stderr
// unless the reader has already finished.
func (m Manager) PublishFirst(child Child) {
	tail := readTail(child.Stderr)
	code := child.Wait()
	select {
	case text := <-tail:
		m.Publish(code, text)
	default:
		m.Publish(code, "")
		m.drainStderr(child, tail)
	}
}
