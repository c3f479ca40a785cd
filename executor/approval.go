package executor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ordain-go/ordain/machine/toolcall"
)

// A Decision says whether a call may run. The zero value is invalid.
type Decision string

// The decisions.
const (
	Allow Decision = "allow"
	Deny  Decision = "deny" // the model is told that the call was denied
	Ask   Decision = "ask"  // the run is suspended, with the call in [Suspension.Pending]
)

const denialPrefix = "deny: "

// DenyWithReason returns a denial that gives the model reason.
func DenyWithReason(reason string) Decision { return Decision(denialPrefix + toValidUTF8(reason)) }

func (d Decision) validateValue() error {
	if d != Allow && d != Deny && d != Ask && !strings.HasPrefix(string(d), denialPrefix) {
		return fmt.Errorf("the decision is %q, expected Allow, Deny or Ask", string(d))
	}
	return nil
}

// parseDecision returns the fields of the toolcall machine's decide event.
func parseDecision(d Decision) (_ toolcall.Decision, reason string) {
	switch d {
	case Allow:
		return toolcall.DecisionAllow, ""
	case Ask:
		return toolcall.DecisionAsk, ""
	case Deny:
		return toolcall.DecisionDeny, ""
	}
	return toolcall.DecisionDeny, strings.TrimPrefix(string(d), denialPrefix)
}

// authorizeCalls gets a decision for each unauthorized call in order, and fires authorized.
func (r *runner[R]) authorizeCalls() error {
	pending := false
	for _, c := range r.pooledCalls {
		if !c.isInState(toolcall.StateUnauthorized) || r.isStopping() {
			continue
		}
		decision, err := r.getDecision(c)
		if err != nil {
			err = r.machine.FireAbort(r.ctx, fmt.Errorf("authorizing a call to tool %q: %w", c.Name, err))
		} else {
			verdict, reason := parseDecision(decision)
			err, pending = c.decideCall(verdict, reason), pending || decision == Ask
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(r.forwardCancellation(), r.machine.FireAuthorized(r.ctx, pending))
}

// getDecision does not consult the policy about a pending call, which only [ResumeWithDecisions] can decide.
func (r *runner[R]) getDecision(c *call[R]) (Decision, error) {
	if record := &r.turn.Calls[c.index]; record.Status == CallPending {
		return cmp.Or(record.Decision, Ask), nil
	}
	decision, err := r.authorizeCall(r.ctx, Call{ID: c.ID, Name: c.Name, Args: c.getArguments()})
	if err != nil {
		return "", err
	}
	return decision, decision.validateValue()
}
