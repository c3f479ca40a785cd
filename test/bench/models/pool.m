-- pool.yaml in Murphi.
var
  queued, starting, idle, busy: 0..15;
  crashes: 0..63;
  degraded, paused: boolean;

startstate begin
  queued := 0; starting := 0; idle := 0; busy := 0; crashes := 0; degraded := false; paused := false;
end;

rule queued < 15 ==> begin queued := queued + 1; end;
rule starting > 0 ==> begin starting := starting - 1; idle := idle + 1; end;
rule busy > 0 ==> begin busy := busy - 1; idle := idle + 1; end;
rule busy > 0 & crashes < 63 ==> begin busy := busy - 1; crashes := crashes + 1; degraded := true; end;
rule idle > 0 ==> begin idle := idle - 1; end;
rule degraded ==> begin degraded := false; end;
rule !paused & starting + idle + busy < 15 ==> begin starting := starting + 1; end;
rule !paused & queued > 0 & idle > 0 ==> begin queued := queued - 1; idle := idle - 1; busy := busy + 1; end;
rule !paused ==> begin paused := true; end;
rule paused ==> begin paused := false; end;

invariant starting + idle + busy <= 15;
