/* jobs.yaml in Promela. */
mtype = { idle, queued, running, failed, waiting, done };
mtype phase[4] = idle;
byte tries[4], busy;

#define job(i) \
	:: d_step { phase[i] == idle -> phase[i] = queued } \
	:: d_step { phase[i] == queued && busy < 3 -> phase[i] = running; busy++; \
		assert(phase[0] != running || phase[1] != running || phase[2] != running || phase[3] != running) } \
	:: d_step { phase[i] == queued -> phase[i] = idle } \
	:: d_step { phase[i] == running -> phase[i] = done; busy-- } \
	:: d_step { phase[i] == running -> phase[i] = failed; busy-- } \
	:: d_step { phase[i] == failed && tries[i] < 6 -> phase[i] = waiting; tries[i]++ } \
	:: d_step { phase[i] == failed && tries[i] == 6 -> phase[i] = done } \
	:: d_step { phase[i] == waiting -> phase[i] = queued } \
	:: d_step { phase[i] == done -> phase[i] = idle; tries[i] = 0 }

active proctype jobs() {
	do
	job(0) job(1) job(2) job(3)
	od
}
