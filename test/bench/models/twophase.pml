/* spec/check/testdata/twophase.yaml.tmpl in Promela, for 8 resource managers. Each set is a bit mask. */
mtype = { working, prepared, committed, aborted };
mtype manager[8] = working;
mtype coordinator = working;
byte prepare_sent, prepare_received;
bool commit_sent, abort_sent;

#define some(s) (manager[0] == s || manager[1] == s || manager[2] == s || manager[3] == s || \
	manager[4] == s || manager[5] == s || manager[6] == s || manager[7] == s)
#define resource(i) \
	:: d_step { coordinator == working && (prepare_sent & (1 << i)) -> prepare_received = prepare_received | (1 << i) } \
	:: d_step { manager[i] == working -> manager[i] = prepared; prepare_sent = prepare_sent | (1 << i) } \
	:: d_step { manager[i] == working -> manager[i] = aborted; assert(!some(committed)) } \
	:: d_step { commit_sent -> manager[i] = committed; assert(!some(aborted)) } \
	:: d_step { abort_sent -> manager[i] = aborted; assert(!some(committed)) }

active proctype twophase() {
	do
	:: d_step { coordinator == working && prepare_received == 255 -> coordinator = committed; commit_sent = true }
	:: d_step { coordinator == working -> coordinator = aborted; abort_sent = true }
	resource(0) resource(1) resource(2) resource(3) resource(4) resource(5) resource(6) resource(7)
	od
}
