-- links.yaml in Murphi.
type region: 0..7;
var link: array [region] of enum { closed, resolving, dialing, greeting, ready, draining };

startstate begin
  for i: region do link[i] := closed; end;
end;

rule exists i: region do link[i] = greeting | link[i] = ready end ==> begin
  for i: region do
    if link[i] = greeting | link[i] = ready then link[i] := closed; end;
  end;
end;

ruleset i: region do
  rule link[i] = closed ==> begin link[i] := resolving; end;
  rule link[i] = resolving ==> begin link[i] := dialing; end;
  rule link[i] = dialing & link[(i + 1) % 8] != greeting ==> begin link[i] := greeting; end;
  rule link[i] = greeting ==> begin link[i] := ready; end;
  rule link[i] = draining ==> begin link[i] := closed; end;
  rule link[i] = resolving | link[i] = dialing ==> begin link[i] := closed; end;
  rule link[i] = greeting | link[i] = ready ==> begin link[i] := draining; end;
end;

invariant exists i: region do link[i] != greeting end;
