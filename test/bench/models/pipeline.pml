/* pipeline.yaml in Promela. Every event of `processing` is fair and there is no cycle in it, so Spin needs no -f. */
byte fetching, parsing, indexing, storing;
bool processing;

active proctype pipeline() {
	do
	:: d_step { !processing && fetching < 70 -> fetching++ }
	:: d_step { !processing -> processing = true }
	:: d_step { processing && fetching > 0 -> fetching--; parsing++ }
	:: d_step { processing && parsing > 0 -> parsing--; indexing++ }
	:: d_step { processing && indexing > 0 -> indexing--; storing++ }
	:: d_step { processing && storing > 0 -> storing-- }
	:: d_step { processing && fetching + parsing + indexing + storing == 0 -> processing = false }
	od
}

ltl every_batch_ends { [] (processing -> <> !processing) }
