/* examples/commit with channels. Each step is one atomic sequence, so without reduction Spin has
   the same states, and one more before the start step. */
#define N {{.}}
mtype = { prepare, commit, abort };
/* Spin allows xr and xs, which its reduction needs, only on channels outside arrays. */
{{range $i := .}}chan down{{$i}} = [4] of { mtype };
chan up{{$i}} = [4] of { bit };
{{end}}byte committed, aborted;

inline broadcast(kind) { {{range $i := .}}down{{$i}}!kind; {{end}} }

inline count_vote() {
  if
  :: state == 0 && yes -> yes_count++;
     if
     :: yes_count == N -> state = 1; broadcast(commit)
     :: else
     fi
  :: state == 0 && !yes -> state = 2; broadcast(abort)
  :: else
  fi;
  yes = 0
}

{{range $i := .}}
active proctype participant{{$i}}() {
  byte state; /* idle, checking, prepared, committed, aborted */
  mtype kind;
  xr down{{$i}};
  xs up{{$i}};
end:
  do
  :: d_step { down{{$i}}?kind;
       if
       :: state < 3 && kind == prepare -> assert(state == 0); state = 1
       :: state < 3 && kind == commit -> state = 3; committed++
       :: state < 3 && kind == abort -> state = 4; aborted++
       :: else
       fi;
       assert(committed == 0 || aborted == 0); kind = 0 }
  :: d_step { state == 1; up{{$i}}!1; state = 2 }
  :: d_step { state == 1; up{{$i}}!0; state = 4; aborted++; assert(committed == 0) }
  od
}
{{end}}

active proctype coordinator() {
  byte state; /* collecting, committed, aborted */
  byte yes_count;
  bit yes;
  {{range $i := .}}xs down{{$i}}; xr up{{$i}};
  {{end}}
  d_step { broadcast(prepare) };
end:
  do
  :: d_step { state == 0; state = 2; broadcast(abort) }
  {{range $i := .}}:: d_step { up{{$i}}?yes; count_vote() }
  {{end}}od
}
