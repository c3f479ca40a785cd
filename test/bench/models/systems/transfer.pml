/* transfer.txtar with channels. */
#define MAX_TRIES {{.}}
chan frames = [3 * MAX_TRIES] of { byte };
chan acks = [3 * MAX_TRIES] of { byte };
byte current, expected;

active proctype sender() {
  byte state; /* sending, finished, failed */
  byte tries, number;
  xs frames;
  xr acks;
  d_step { tries = 1; frames!0 };
end:
  do
  :: d_step { state == 0;
       if
       :: tries < MAX_TRIES -> tries++; frames!current
       :: else -> state = 2
       fi }
  :: d_step { acks?number; number = 0 }
  :: d_step { acks?number;
       if
       :: state == 0 && number == current && current < 99 -> current++; tries = 1; frames!current; assert(current <= expected)
       :: state == 0 && number == current && current == 99 -> state = 1
       :: else
       fi;
       number = 0 }
  od
}

active proctype receiver() {
  byte number;
  xr frames;
  xs acks;
end:
  do
  :: d_step { frames?number; number = 0 }
  :: d_step { frames?number;
       if
       :: number == expected -> expected++; assert(expected <= current + 1)
       :: else
       fi;
       acks!number; number = 0 }
  od
}
