/* counter.yaml in Promela. */
int count;

active proctype counter() {
	do
	:: d_step { count < 4000000 -> count++; assert(count <= 4000000) }
	:: d_step { count > 0 -> count-- }
	od
}
