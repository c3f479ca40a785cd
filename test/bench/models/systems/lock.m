-- lock.txtar, with the clients as a scalarset.
const N: {{.}};
type
  Member: scalarset(N);
  Kind: enum { None, Request, Release };
  Client: record
    state: enum { Idle, Waiting, Holding };
    first, second: Kind; -- the queue to the server
    answer: enum { NoAnswer, Grant, Deny }; -- the queue from it
    isNext: boolean;
  end;
var
  locked, hasNext: boolean;
  clients: array [Member] of Client;

procedure send(var c: Client; kind: Kind); begin
  if c.first = None then c.first := kind; else assert c.second = None; c.second := kind; end;
end;

startstate begin
  locked := false; hasNext := false;
  for m: Member do
    clients[m].state := Idle; clients[m].first := None; clients[m].second := None; clients[m].answer := NoAnswer; clients[m].isNext := false;
  end;
end;

ruleset m: Member do alias c: clients[m] do
  rule "begin" c.state = Idle ==> begin send(c, Request); c.state := Waiting; end;
  rule "finish" c.state = Holding ==> begin send(c, Release); c.state := Idle; end;
  rule "answer" c.answer != NoAnswer ==> begin
    assert c.state = Waiting;
    if c.answer = Grant then c.state := Holding; else c.state := Idle; end;
    c.answer := NoAnswer;
  end;
  rule "serve" c.first != None ==> begin
    if c.first = Request then
      if !locked then c.answer := Grant; locked := true;
      elsif !hasNext then c.isNext := true; hasNext := true;
      else c.answer := Deny; end;
    elsif hasNext then
      for other: Member do
        if clients[other].isNext then clients[other].answer := Grant; clients[other].isNext := false; end;
      end;
      hasNext := false;
    else assert locked; locked := false; end;
    c.first := c.second; c.second := None;
  end;
end; end;

invariant "one holder"
  forall a: Member do forall b: Member do a = b | clients[a].state != Holding | clients[b].state != Holding end end;
