/* links.yaml in Promela. */
mtype = { closed, resolving, dialing, greeting, ready, draining };
mtype link[8] = closed;

#define connected(i) (link[i] == greeting || link[i] == ready)
#define close(i) link[i] = (connected(i) -> closed : link[i])
#define region(i, peer) \
	:: d_step { link[i] == closed -> link[i] = resolving } \
	:: d_step { link[i] == resolving -> link[i] = dialing } \
	:: d_step { link[i] == dialing && link[peer] != greeting -> link[i] = greeting; \
		assert(link[0] != greeting || link[1] != greeting || link[2] != greeting || link[3] != greeting || \
			link[4] != greeting || link[5] != greeting || link[6] != greeting || link[7] != greeting) } \
	:: d_step { link[i] == greeting -> link[i] = ready } \
	:: d_step { link[i] == draining -> link[i] = closed } \
	:: d_step { link[i] == resolving || link[i] == dialing -> link[i] = closed } \
	:: d_step { connected(i) -> link[i] = draining }

active proctype links() {
	do
	:: d_step {
		connected(0) || connected(1) || connected(2) || connected(3) || connected(4) || connected(5) || connected(6) || connected(7) ->
		close(0); close(1); close(2); close(3); close(4); close(5); close(6); close(7)
	}
	region(0, 1) region(1, 2) region(2, 3) region(3, 4) region(4, 5) region(5, 6) region(6, 7) region(7, 0)
	od
}
