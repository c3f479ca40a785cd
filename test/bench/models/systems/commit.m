-- examples/commit, with the participants as a scalarset.
const N: {{.}};
type
  Member: scalarset(N);
  Kind: enum { None, Prepare, Commit, Abort };
  Participant: record
    state: enum { Idle, Checking, Prepared, Committed, Aborted };
    first, second: Kind; -- the queue from the coordinator
    vote: enum { NoVote, Yes, No }; -- the queue to it
  end;
var
  collecting: boolean;
  decision: Kind;
  yesCount: 0..N;
  participants: array [Member] of Participant;

procedure decide(kind: Kind); begin
  collecting := false; decision := kind;
  for m: Member do
    if participants[m].first = None then participants[m].first := kind; else participants[m].second := kind; end;
  end;
end;

startstate begin
  collecting := true; decision := None; yesCount := 0;
  for m: Member do
    participants[m].state := Idle; participants[m].first := Prepare; participants[m].second := None; participants[m].vote := NoVote;
  end;
end;

rule "timeout" collecting ==> begin decide(Abort); end;

ruleset m: Member do alias p: participants[m] do
  rule "deliver" p.first != None ==> begin
    if p.state != Committed & p.state != Aborted then
      if p.first = Prepare then assert p.state = Idle; p.state := Checking;
      elsif p.first = Commit then p.state := Committed;
      else p.state := Aborted; end;
    end;
    p.first := p.second; p.second := None;
  end;
  rule "yes" p.state = Checking ==> begin p.vote := Yes; p.state := Prepared; end;
  rule "no" p.state = Checking ==> begin p.vote := No; p.state := Aborted; end;
  rule "vote" p.vote != NoVote ==> begin
    if collecting & p.vote = Yes then
      yesCount := yesCount + 1;
      if yesCount = N then decide(Commit); end;
    elsif collecting then decide(Abort); end;
    p.vote := NoVote;
  end;
end; end;

invariant "the outcome is atomic"
  !(exists m: Member do participants[m].state = Committed end & exists m: Member do participants[m].state = Aborted end);
