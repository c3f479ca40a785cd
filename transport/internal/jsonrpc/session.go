// Package jsonrpc preserves a client's newline-delimited JSON-RPC session across
// restarts of its server. It does no I/O and has no timers: the relay machine
// decides when each operation runs.
package jsonrpc

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"maps"
	"slices"
	"strconv"
)

// Methods of MCP. ACP has initialize too.
const (
	methodInitialize  = "initialize"
	methodInitialized = "notifications/initialized"
	methodCancelled   = "notifications/cancelled"
	methodListRoots   = "roots/list"
	methodSetLevel    = "logging/setLevel"
	methodSubscribe   = "resources/subscribe"
	methodUnsubscribe = "resources/unsubscribe"
	methodDiscover    = "server/discover"
	methodListen      = "subscriptions/listen"
)

// cancelParams names, for each cancellation method, the param with the request's ID.
var cancelParams = map[string]string{methodCancelled: "requestId", "$/cancel_request": "requestId", "$/cancelRequest": "id"}

// An Event is progress in restoring a session.
type Event int

// The events.
const (
	Replayed Event = iota
	ReplayRejected
	RootsRequested
	RootsAnswered
	PingAnswered
)

// A Sink receives a session's effects. It must not retain a line or call the session.
type Sink interface {
	SendToServer(line []byte)
	SendToClient(line []byte)
	Notify(Event)
}

// A Session tracks the messages between a client and successive servers. Until
// the first call of Suspend it forwards every line unchanged. It is not safe for
// concurrent use.
type Session struct {
	sink       Sink
	sequence   int // orders requests, and numbers the IDs that the session generates
	frameCount int
	restarted  bool

	clientRequests map[key]clientRequest // in flight
	serverRequests map[key]serverRequest // in flight, by the ID that the client saw
	aliases        map[key]key           // from a server's ID to its key in serverRequests

	holding   bool
	held      []frame
	heldBytes int

	handshake
}

type clientRequest struct {
	message  // raw is set only if the request may be sent again
	sequence int
	batch    int // zero for a request outside a batch
}

type serverRequest struct {
	serverID, clientID jsontext.Value
	method             string
	sequence           int
}

// NewSession returns a session with no messages.
func NewSession(sink Sink) *Session {
	return &Session{
		sink:           sink,
		clientRequests: map[key]clientRequest{},
		serverRequests: map[key]serverRequest{},
		aliases:        map[key]key{},
		settings:       map[key]clientRequest{},
	}
}

// CountHeldBytes returns the size of the client messages that wait for Release.
func (s *Session) CountHeldBytes() int { return s.heldBytes }

// HandleClientLine forwards or holds a line from the client. Responses are never
// held, since the server may need one to complete its initialization.
func (s *Session) HandleClientLine(line []byte) {
	f := parseFrame(line)
	if !s.holding {
		s.forwardFrame(f)
		return
	}
	s.forwardFrame(parseFrame(f.mapMessages(func(m message) []byte { return keepIf(m.isResponse(), m) })))
	s.holdLine(f.mapMessages(func(m message) []byte { return keepIf(!m.isResponse() && !s.cancelHeldRequest(m), m) }))
}

func keepIf(condition bool, m message) []byte {
	if condition {
		return m.raw
	}
	return nil
}

func (s *Session) holdLine(line []byte) {
	if len(line) > 0 {
		s.held, s.heldBytes = append(s.held, parseFrame(bytes.Clone(line))), s.heldBytes+len(line)
	}
}

func (s *Session) takeHeld() []frame {
	held := s.held
	s.held, s.heldBytes = nil, 0
	return held
}

// removeHeld removes and returns the first held message outside a batch that matches.
func (s *Session) removeHeld(matches func(message) bool) (frame, bool) {
	index := slices.IndexFunc(s.held, func(f frame) bool { return !f.isBatch && matches(f.messages[0]) })
	if index < 0 {
		return frame{}, false
	}
	f := s.held[index]
	s.held, s.heldBytes = slices.Delete(s.held, index, index+1), s.heldBytes-len(f.line)
	return f, true
}

// cancelHeldRequest reports whether m cancels a held request, which it then removes.
func (s *Session) cancelHeldRequest(m message) bool {
	if m.Method != methodCancelled {
		return false
	}
	canceled := getCanceledKey(m)
	_, found := s.removeHeld(func(held message) bool { return held.isRequest() && makeKey(held.ID) == canceled })
	return found
}

func getCanceledKey(m message) key {
	return makeKey(getMember(m.raw, "params", cancelParams[m.Method]))
}

func (s *Session) forwardFrame(f frame) {
	s.frameCount++
	batch := 0
	if f.isBatch {
		batch = s.frameCount
	}
	var events []Event
	line := f.mapMessages(func(m message) []byte {
		switch {
		case m.isResponse():
			response, method := s.routeClientResponse(m)
			if method == methodListRoots && s.holding {
				events = append(events, RootsAnswered)
			}
			return response
		case m.isRequest():
			s.recordClientRequest(m, batch)
		case m.Method == methodCancelled: // MCP expects no response to a canceled request
			delete(s.clientRequests, getCanceledKey(m))
		case m.Method == methodInitialized:
			s.initialized = formatLine([][]byte{m.raw}, false)
		}
		return m.raw
	})
	if len(line) > 0 {
		s.sink.SendToServer(line)
	}
	for _, event := range events {
		s.sink.Notify(event)
	}
}

func (s *Session) recordClientRequest(m message, batch int) {
	s.sequence++
	if isIdempotent(m.Method) {
		m.raw = bytes.Clone(m.raw)
	} else {
		m.raw = nil
	}
	s.clientRequests[makeKey(m.ID)] = clientRequest{m, s.sequence, batch}
}

// isIdempotent reports whether a method only sets up session state, which a crash resets.
func isIdempotent(method string) bool {
	return slices.Contains([]string{methodInitialize, methodDiscover, methodListen, methodSetLevel, methodSubscribe, methodUnsubscribe}, method)
}

// routeClientResponse returns m with the server's own ID, and the method that it
// answers. It returns nil for a response to an earlier server.
func (s *Session) routeClientResponse(m message) (response []byte, method string) {
	request, found := s.removeServerRequest(makeKey(m.ID))
	switch {
	case !s.restarted:
		return m.raw, request.method
	case !found:
		return nil, ""
	}
	return replaceMember(m.raw, request.serverID, "id"), request.method
}

func (s *Session) removeServerRequest(clientKey key) (serverRequest, bool) {
	request, found := s.serverRequests[clientKey]
	if found {
		delete(s.serverRequests, clientKey)
		delete(s.aliases, makeKey(request.serverID))
	}
	return request, found
}

// HandleServerLine forwards a line from the server, except for responses to the session's own requests.
func (s *Session) HandleServerLine(line []byte) {
	if line = parseFrame(line).mapMessages(s.routeServerMessage); len(line) > 0 {
		s.sink.SendToClient(line)
	}
}

func (s *Session) routeServerMessage(m message) []byte {
	switch {
	case m.isRequest():
		return s.recordServerRequest(m)
	case m.isResponse() && s.consumeOwnResponse(m):
		return nil
	case m.isResponse():
		if request, found := s.clientRequests[makeKey(m.ID)]; found {
			delete(s.clientRequests, makeKey(m.ID))
			s.recordResult(request, m)
		}
	case cancelParams[m.Method] != "":
		clientKey, found := s.aliases[getCanceledKey(m)]
		request := s.serverRequests[clientKey]
		if found && m.Method == methodCancelled {
			s.removeServerRequest(clientKey)
		}
		if found && s.restarted {
			return replaceMember(m.raw, request.clientID, "params", cancelParams[m.Method])
		}
	}
	return m.raw
}

// recordServerRequest gives a restarted server's request a new ID. The server
// counts from the start again, and the client may yet answer the old request
// with the same ID.
func (s *Session) recordServerRequest(m message) []byte {
	s.sequence++
	request := serverRequest{serverID: m.ID, clientID: m.ID, method: m.Method, sequence: s.sequence}
	if s.restarted {
		request.clientID = quoteString("ordain-" + strconv.Itoa(s.sequence))
		m.raw = replaceMember(m.raw, request.clientID, "id")
	}
	clientKey := makeKey(request.clientID)
	s.serverRequests[clientKey], s.aliases[makeKey(m.ID)] = request, clientKey
	if m.Method == methodListRoots {
		if s.rootsRequested = true; s.holding {
			s.sink.Notify(RootsRequested)
		}
	}
	return m.raw
}

// Suspend handles a crash of the server. The lines in unread were sent to it but
// not read. They are held for the next server, as are idempotent requests in
// flight and, until Release, later lines. Other requests in flight get an error
// with the text reason, and the server's own requests are canceled.
func (s *Session) Suspend(unread []byte, reason string) {
	if s.holding {
		unread = nil // it has only responses and the session's own requests
	}
	var resent [][]byte
	for line := range bytes.Lines(unread) {
		resent = append(resent, parseFrame(line).mapMessages(s.retractMessage))
	}
	var failed []clientRequest
	for _, request := range sortRequests(s.clientRequests) {
		if request.raw == nil {
			failed = append(failed, request)
			continue
		}
		s.holdLine(formatLine([][]byte{request.raw}, request.batch != 0))
		if request.Method == methodInitialize && s.initialize.raw == nil {
			s.holdLine(s.initialized)
			s.initialized = nil
		}
	}
	for _, line := range resent {
		s.holdLine(line)
	}
	s.failRequests(failed, reason)
	s.cancelServerRequests(reason)
	clear(s.clientRequests)
	s.holding, s.restarted, s.replayQueue, s.pingKeys = true, true, nil, nil
}

// retractMessage undoes the forwarding of m, and returns it if the next server should get it.
func (s *Session) retractMessage(m message) []byte {
	switch {
	case m.isResponse() || m.Method == methodInitialize || m.Method == methodInitialized:
		return nil
	case m.isRequest():
		_, inFlight := s.clientRequests[makeKey(m.ID)]
		delete(s.clientRequests, makeKey(m.ID))
		return keepIf(inFlight, m)
	}
	return m.raw
}

func sortRequests(requests map[key]clientRequest) []clientRequest {
	return slices.SortedFunc(maps.Values(requests), func(a, b clientRequest) int { return cmp.Compare(a.sequence, b.sequence) })
}

// failRequests answers the requests of one batch in one array.
func (s *Session) failRequests(requests []clientRequest, reason string) {
	var responses [][]byte
	for i, request := range requests {
		responses = append(responses, formatError(request.ID, reason))
		if request.batch == 0 || i+1 == len(requests) || requests[i+1].batch != request.batch {
			s.sink.SendToClient(formatLine(responses, request.batch != 0))
			responses = nil
		}
	}
}

func (s *Session) cancelServerRequests(reason string) {
	requests := slices.SortedFunc(maps.Values(s.serverRequests), func(a, b serverRequest) int { return cmp.Compare(a.sequence, b.sequence) })
	if isMCP := s.initialized != nil; isMCP {
		for _, request := range requests {
			s.sink.SendToClient(formatCancellation(request.clientID, reason))
		}
	}
	clear(s.serverRequests)
	clear(s.aliases)
}

// Release forwards the held lines, and stops holding.
func (s *Session) Release() {
	s.holding = false
	for _, f := range s.takeHeld() {
		s.forwardFrame(f)
	}
}

// RejectHeld answers each held request with an error with the text reason.
func (s *Session) RejectHeld(reason string) {
	for _, f := range s.takeHeld() {
		line := f.mapMessages(func(m message) []byte {
			if !m.isRequest() {
				return nil
			}
			return formatError(m.ID, reason)
		})
		if len(line) > 0 {
			s.sink.SendToClient(line)
		}
	}
}
