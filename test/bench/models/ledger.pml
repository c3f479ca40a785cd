/* ledger.yaml in Promela. Each amount has its own d_step, so that choosing one takes no transition. */
short checking, savings;

#define amount(n) \
	:: d_step { checking + (n) <= 511 -> checking = checking + (n); assert(checking + savings <= 766) } \
	:: d_step { (n) <= checking && savings + (n) <= 255 -> checking = checking - (n); savings = savings + (n) } \
	:: d_step { (n) <= savings -> savings = savings - (n) }
#define amounts4(n) amount(n) amount(n + 1) amount(n + 2) amount(n + 3)
#define amounts16(n) amounts4(n) amounts4(n + 4) amounts4(n + 8) amounts4(n + 12)

active proctype ledger() {
	do
	amounts16(1) amounts16(17) amounts16(33) amounts16(49)
	od
}
