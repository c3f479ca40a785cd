package spec

// programTooLarge is the panic that ends lowering at [MaxProgramSize].
type programTooLarge struct{}

// addSize counts entries of the program, and ends lowering past the limit.
func (l *lowerer) addSize(size int) {
	if l.size += size; l.size > MaxProgramSize {
		panic(programTooLarge{})
	}
}

// addRuleSizes counts the transitions of state and its descendants before any is built. It
// returns how many atoms the rules of state apply in, and the sum of those atoms' depths.
func (l *lowerer) addRuleSizes(state *State) (atomCount, depthSum int) {
	for _, child := range state.Children {
		count, sum := l.addRuleSizes(child)
		atomCount, depthSum = atomCount+count, depthSum+sum
	}
	if state.IsTerminal() {
		return 0, 0
	}
	if state.IsAtom() {
		atomCount, depthSum = 1, state.getDepth()
	}
	for _, rule := range state.Rules {
		size := atomCount * (1 + rule.If.countNodes())
		if rule.To != nil {
			entered := rule.To[0]
			for !entered.IsAtom() {
				entered = entered.Initial[0]
			}
			size += depthSum + atomCount*(entered.getDepth()-2*rule.FindDomain().getDepth())
		}
		l.addSize(size)
	}
	return atomCount, depthSum
}

func (s *State) getDepth() (depth int) {
	for ; s.Parent != nil; s = s.Parent {
		depth++
	}
	return depth
}
