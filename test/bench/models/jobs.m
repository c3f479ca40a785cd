-- jobs.yaml in Murphi.
type job: 0..3;
var
  phase: array [job] of enum { idle, queued, running, failed, waiting, done };
  tries: array [job] of 0..6;
  active: 0..3;

startstate begin
  active := 0;
  for i: job do phase[i] := idle; tries[i] := 0; end;
end;

ruleset i: job do
  rule phase[i] = idle ==> begin phase[i] := queued; end;
  rule phase[i] = queued & active < 3 ==> begin phase[i] := running; active := active + 1; end;
  rule phase[i] = queued ==> begin phase[i] := idle; end;
  rule phase[i] = running ==> begin phase[i] := done; active := active - 1; end;
  rule phase[i] = running ==> begin phase[i] := failed; active := active - 1; end;
  rule phase[i] = failed & tries[i] < 6 ==> begin phase[i] := waiting; tries[i] := tries[i] + 1; end;
  rule phase[i] = failed & tries[i] = 6 ==> begin phase[i] := done; end;
  rule phase[i] = waiting ==> begin phase[i] := queued; end;
  rule phase[i] = done ==> begin phase[i] := idle; tries[i] := 0; end;
end;

invariant exists i: job do phase[i] != running end;
