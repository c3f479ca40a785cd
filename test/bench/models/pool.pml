/* pool.yaml in Promela. One process and one d_step an event give the same states. */
byte queued, starting, idle, busy, crashes;
bool degraded, paused;

#define bounded assert(starting + idle + busy <= 15)

active proctype pool() {
	do
	:: d_step { queued < 15 -> queued++ }
	:: d_step { starting > 0 -> starting--; idle++; bounded }
	:: d_step { busy > 0 -> busy--; idle++; bounded }
	:: d_step { busy > 0 && crashes < 63 -> busy--; crashes++; degraded = true }
	:: d_step { idle > 0 -> idle-- }
	:: d_step { degraded -> degraded = false }
	:: d_step { !paused && starting + idle + busy < 15 -> starting++; bounded }
	:: d_step { !paused && queued > 0 && idle > 0 -> queued--; idle--; busy++; bounded }
	:: d_step { !paused -> paused = true }
	:: d_step { paused -> paused = false }
	od
}
