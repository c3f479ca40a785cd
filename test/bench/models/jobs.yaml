machine: jobs
doc: Four jobs that retry, held in vars. All 36 events are guarded and handled at the top level.

enums:
  phase: [idle, queued, running, failed, waiting, done]

vars:
  active: 0..3
  phase1: phase
  tries1: 0..6
  phase2: phase
  tries2: 0..6
  phase3: phase
  tries3: 0..6
  phase4: phase
  tries4: 0..6

events:
  submit1:
  start1:
  cancel1:
  succeed1:
  fail1:
  retry1:
  abandon1:
  wake1:
  reset1:
  submit2:
  start2:
  cancel2:
  succeed2:
  fail2:
  retry2:
  abandon2:
  wake2:
  reset2:
  submit3:
  start3:
  cancel3:
  succeed3:
  fail3:
  retry3:
  abandon3:
  wake3:
  reset3:
  submit4:
  start4:
  cancel4:
  succeed4:
  fail4:
  retry4:
  abandon4:
  wake4:
  reset4:

on:
  submit1: {if: phase1 == idle, do: phase1 = queued}
  start1: {if: phase1 == queued and active < 3, do: phase1 = running; active = active + 1}
  cancel1: {if: phase1 == queued, do: phase1 = idle}
  succeed1: {if: phase1 == running, do: phase1 = done; active = active - 1}
  fail1: {if: phase1 == running, do: phase1 = failed; active = active - 1}
  retry1: {if: phase1 == failed and tries1 < 6, do: phase1 = waiting; tries1 = tries1 + 1}
  abandon1: {if: phase1 == failed and tries1 == 6, do: phase1 = done}
  wake1: {if: phase1 == waiting, do: phase1 = queued}
  reset1: {if: phase1 == done, do: phase1 = idle; tries1 = 0}
  submit2: {if: phase2 == idle, do: phase2 = queued}
  start2: {if: phase2 == queued and active < 3, do: phase2 = running; active = active + 1}
  cancel2: {if: phase2 == queued, do: phase2 = idle}
  succeed2: {if: phase2 == running, do: phase2 = done; active = active - 1}
  fail2: {if: phase2 == running, do: phase2 = failed; active = active - 1}
  retry2: {if: phase2 == failed and tries2 < 6, do: phase2 = waiting; tries2 = tries2 + 1}
  abandon2: {if: phase2 == failed and tries2 == 6, do: phase2 = done}
  wake2: {if: phase2 == waiting, do: phase2 = queued}
  reset2: {if: phase2 == done, do: phase2 = idle; tries2 = 0}
  submit3: {if: phase3 == idle, do: phase3 = queued}
  start3: {if: phase3 == queued and active < 3, do: phase3 = running; active = active + 1}
  cancel3: {if: phase3 == queued, do: phase3 = idle}
  succeed3: {if: phase3 == running, do: phase3 = done; active = active - 1}
  fail3: {if: phase3 == running, do: phase3 = failed; active = active - 1}
  retry3: {if: phase3 == failed and tries3 < 6, do: phase3 = waiting; tries3 = tries3 + 1}
  abandon3: {if: phase3 == failed and tries3 == 6, do: phase3 = done}
  wake3: {if: phase3 == waiting, do: phase3 = queued}
  reset3: {if: phase3 == done, do: phase3 = idle; tries3 = 0}
  submit4: {if: phase4 == idle, do: phase4 = queued}
  start4: {if: phase4 == queued and active < 3, do: phase4 = running; active = active + 1}
  cancel4: {if: phase4 == queued, do: phase4 = idle}
  succeed4: {if: phase4 == running, do: phase4 = done; active = active - 1}
  fail4: {if: phase4 == running, do: phase4 = failed; active = active - 1}
  retry4: {if: phase4 == failed and tries4 < 6, do: phase4 = waiting; tries4 = tries4 + 1}
  abandon4: {if: phase4 == failed and tries4 == 6, do: phase4 = done}
  wake4: {if: phase4 == waiting, do: phase4 = queued}
  reset4: {if: phase4 == done, do: phase4 = idle; tries4 = 0}

initial: serving
states:
  serving:

properties:
  one job is not running: always phase1 != running or phase2 != running or phase3 != running or phase4 != running
