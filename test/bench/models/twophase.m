-- spec/check/testdata/twophase.yaml.tmpl in Murphi, for 8 resource managers.
type
  resource: 0..7;
  phase: enum { working, prepared, committed, aborted };
var
  manager: array [resource] of phase;
  coordinator: phase;
  prepare_sent, prepare_received: array [resource] of boolean;
  commit_sent, abort_sent: boolean;

startstate begin
  coordinator := working; commit_sent := false; abort_sent := false;
  for i: resource do manager[i] := working; prepare_sent[i] := false; prepare_received[i] := false; end;
end;

rule coordinator = working & forall i: resource do prepare_received[i] end ==> begin coordinator := committed; commit_sent := true; end;
rule coordinator = working ==> begin coordinator := aborted; abort_sent := true; end;

ruleset i: resource do
  rule coordinator = working & prepare_sent[i] ==> begin prepare_received[i] := true; end;
  rule manager[i] = working ==> begin manager[i] := prepared; prepare_sent[i] := true; end;
  rule manager[i] = working ==> begin manager[i] := aborted; end;
  rule commit_sent ==> begin manager[i] := committed; end;
  rule abort_sent ==> begin manager[i] := aborted; end;
end;

invariant !(exists i: resource do manager[i] = committed end & exists i: resource do manager[i] = aborted end);
