-- transfer.txtar. It has no symmetry.
const MaxTries: {{.}}; Capacity: 3 * MaxTries;
type
  Number: 0..100;
  Queue: record length: 0..Capacity; items: array [0..Capacity - 1] of Number; end;
var
  state: enum { Sending, Finished, Failed };
  current, expected: Number;
  tries: 0..MaxTries;
  frames, acks: Queue;

procedure push(var q: Queue; number: Number); begin q.items[q.length] := number; q.length := q.length + 1; end;

procedure pop(var q: Queue); begin
  q.length := q.length - 1;
  if q.length > 0 then for i := 1 to q.length do q.items[i - 1] := q.items[i]; end; end;
  q.items[q.length] := 0;
end;

startstate begin
  state := Sending; current := 0; expected := 0; tries := 1;
  clear frames; clear acks; push(frames, 0);
end;

rule "resend" state = Sending ==> begin
  if tries < MaxTries then tries := tries + 1; push(frames, current); else state := Failed; end;
end;
rule "lose a frame" frames.length > 0 ==> begin pop(frames); end;
rule "lose an ack" acks.length > 0 ==> begin pop(acks); end;
rule "frame" frames.length > 0 ==> begin
  if frames.items[0] = expected then expected := expected + 1; end;
  push(acks, frames.items[0]); pop(frames);
end;
rule "ack" acks.length > 0 ==> begin
  if state = Sending & acks.items[0] = current then
    if current < 99 then current := current + 1; tries := 1; push(frames, current); else state := Finished; end;
  end;
  pop(acks);
end;

invariant "no frame is skipped" current <= expected & expected <= current + 1;
