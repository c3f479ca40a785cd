package jsonrpc

import (
	"fmt"
	"slices"
	"strconv"
)

// A handshake is the session state that a new server must be given.
type handshake struct {
	initialize  message               // the last that succeeded
	initialized []byte                // a line
	settings    map[key]clientRequest // the log level and the subscriptions

	rootsRequested bool // by any server
	served         bool // a server has answered a request other than initialize

	replayQueue []message // the first awaits its response
	pingKeys    []key
	replayError error
}

// recordResult keeps a request that changed the session state.
func (s *Session) recordResult(request clientRequest, response message) {
	s.served = s.served || request.Method != methodInitialize
	if response.isError() {
		return
	}
	switch request.Method {
	case methodInitialize:
		s.initialize = request.message
	case methodSetLevel:
		s.settings[methodSetLevel] = request
	case methodSubscribe:
		s.settings[makeKey(getMember(request.raw, "params", "uri"))] = request
	case methodUnsubscribe:
		delete(s.settings, makeKey(getMember(request.raw, "params", "uri")))
	}
}

// NeedsReplay reports whether a new server needs Replay before Release.
func (s *Session) NeedsReplay() bool { return s.holding && s.initialize.raw != nil }

// ExpectsRoots reports whether a new server may request the client's roots: the
// client has them, and earlier servers requested them or crashed too early to tell.
func (s *Session) ExpectsRoots() bool {
	return s.rootsRequested || !s.served && isPresent(getMember(s.initialize.raw, "params", "capabilities", "roots"))
}

// Replay sends the handshake to a new server, and ends in the event Replayed or
// ReplayRejected. The requests keep their IDs, which cannot collide: each is sent
// after the previous response, and the client's requests are held.
func (s *Session) Replay() {
	s.replayQueue = []message{s.initialize}
	for _, request := range sortRequests(s.settings) {
		s.replayQueue = append(s.replayQueue, request.message)
	}
	s.replayNext()
}

// ReplayError returns the cause of ReplayRejected, or nil.
func (s *Session) ReplayError() error { return s.replayError }

func (s *Session) replayNext() {
	if len(s.replayQueue) == 0 {
		s.sink.Notify(Replayed)
		return
	}
	s.sink.SendToServer(formatLine([][]byte{s.replayQueue[0].raw}, false))
}

// Ping sends a request whose response is the event PingAnswered.
func (s *Session) Ping() {
	s.sequence++
	id := quoteString("ordain-ping-" + strconv.Itoa(s.sequence))
	s.pingKeys = append(s.pingKeys, makeKey(id))
	s.sink.SendToServer(slices.Concat([]byte(`{"jsonrpc":"2.0","id":`), id, []byte(`,"method":"ping"}`+"\n")))
}

// consumeOwnResponse reports whether response answers a request of Replay or Ping.
func (s *Session) consumeOwnResponse(response message) bool {
	id := makeKey(response.ID)
	if index := slices.Index(s.pingKeys, id); index >= 0 {
		if s.pingKeys = slices.Delete(s.pingKeys, index, index+1); len(s.pingKeys) == 0 {
			s.sink.Notify(PingAnswered)
		}
		return true
	}
	if len(s.replayQueue) == 0 || makeKey(s.replayQueue[0].ID) != id {
		return false
	}
	request := s.replayQueue[0]
	s.replayQueue = s.replayQueue[1:]
	if request.Method == methodInitialize {
		if response.isError() {
			s.replayQueue, s.replayError = nil, fmt.Errorf("the replayed initialize request failed with %s", response.Error)
			s.sink.Notify(ReplayRejected)
			return true
		}
		s.replayInitialized()
	}
	s.replayNext()
	return true
}

func (s *Session) replayInitialized() {
	if f, found := s.removeHeld(func(m message) bool { return m.Method == methodInitialized }); found {
		s.forwardFrame(f) // the client sent it after the crash
	} else if s.initialized != nil {
		s.sink.SendToServer(s.initialized)
	}
}
