/* The states of machine/agent/agent.yaml in Promela, with one of its properties. */
mtype = { starting, running, draining, restarting, stopped, fatal };
mtype state = starting;
byte max_restarts, restarts;
short code;
bool stderr_open, stop_wanted;

inline publish() {
	if
	:: stop_wanted || code == 0 -> state = stopped
	:: else ->
		if
		:: restarts < max_restarts -> restarts++; state = restarting; assert(restarts <= max_restarts)
		:: else -> state = fatal
		fi
	fi
}

inline drain() {
	if
	:: state == draining && !stderr_open -> publish()
	:: else -> skip
	fi
}

#define live (state != stopped && state != fatal)

active proctype agent() {
	if
	:: max_restarts = 0
	:: max_restarts = 1
	:: max_restarts = 2
	:: max_restarts = 3
	fi;
end:
	do
	:: d_step { state == restarting -> state = stopped }
	:: d_step { live && state != restarting -> stop_wanted = true }
	:: d_step { state == starting -> stderr_open = true; state = running }
	:: d_step { state == starting -> state = fatal }
	:: d_step { live && stderr_open -> stderr_open = false; drain() }
	:: d_step { state == running -> code = 0; state = draining; drain() }
	:: d_step { state == running -> code = 1; state = draining; drain() }
	:: d_step { state == running -> code = -1; state = draining; drain() }
	:: d_step { state == draining -> stderr_open = false; drain() }
	:: d_step { state == restarting -> state = starting }
	od
}
