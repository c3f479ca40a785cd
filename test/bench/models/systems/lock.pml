/* lock.txtar with channels. */
mtype = { request, release, grant, deny };
/* Spin allows xr and xs, which its reduction needs, only on channels outside arrays. */
{{range $i := .}}chan down{{$i}} = [4] of { mtype };
chan up{{$i}} = [4] of { mtype };
{{end}}byte holders;

inline serve(id, answers) {
  if
  :: kind == request && !locked -> answers!grant; locked = 1
  :: kind == request && locked && next == 0 -> next = id + 1
  :: kind == request && locked && next != 0 -> answers!deny
  :: kind == release && next != 0 ->
     if
     {{range $i := .}}:: next == {{$i}} + 1 -> down{{$i}}!grant
     {{end}}fi;
     next = 0
  :: else -> assert(locked); locked = 0
  fi;
  kind = 0
}

{{range $i := .}}
active proctype client{{$i}}() {
  byte state; /* idle, waiting, holding */
  mtype kind;
  xr down{{$i}};
  xs up{{$i}};
end:
  do
  :: d_step { state == 0; up{{$i}}!request; state = 1 }
  :: d_step { state == 2; up{{$i}}!release; state = 0; holders-- }
  :: d_step { down{{$i}}?kind; assert(state == 1);
       if
       :: kind == grant -> state = 2; holders++; assert(holders <= 1)
       :: else -> state = 0
       fi;
       kind = 0 }
  od
}
{{end}}

active proctype server() {
  bit locked;
  byte next; /* one more than the index of the waiting client */
  mtype kind;
  {{range $i := .}}xs down{{$i}}; xr up{{$i}};
  {{end}}
end:
  do
  {{range $i := .}}:: d_step { up{{$i}}?kind; serve({{$i}}, down{{$i}}) }
  {{end}}od
}
