-- ledger.yaml in Murphi.
var
  checking: 0..511;
  savings: 0..255;

startstate begin checking := 0; savings := 0; end;

ruleset amount: 1..64 do
  rule checking + amount <= 511 ==> begin checking := checking + amount; end;
  rule amount <= checking & savings + amount <= 255 ==> begin checking := checking - amount; savings := savings + amount; end;
  rule amount <= savings ==> begin savings := savings - amount; end;
end;

invariant checking + savings <= 766;
