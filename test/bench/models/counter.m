-- counter.yaml in Murphi.
var count: 0..4000000;

startstate begin count := 0; end;

rule count < 4000000 ==> begin count := count + 1; end;
rule count > 0 ==> begin count := count - 1; end;

invariant count <= 4000000;
