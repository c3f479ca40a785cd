package sim

import (
	"encoding/binary"

	"github.com/ordain-go/ordain/spec"
)

// AppendState appends a compact form of a started machine's stable state, with the values of only the given params and vars.
func (m *Machine) AppendState(data []byte, decls []*spec.Decl) []byte {
	for _, atom := range m.env.Slots {
		data = binary.AppendUvarint(data, uint64(atom))
	}
	for _, d := range decls {
		data = binary.AppendVarint(data, int64(m.GetValue(d)))
	}
	for index, isRunning := range m.env.Running {
		if isRunning {
			data = binary.AppendUvarint(data, uint64(index))
		}
	}
	return data
}

// LoadState is the inverse of AppendState, for the same decls. Other values get their defaults.
func (m *Machine) LoadState(data []byte, decls []*spec.Decl) {
	m.Reset()
	m.started = true
	for i := range m.env.Slots {
		atom, length := binary.Uvarint(data)
		m.env.Slots[i], data = uint16(atom), data[length:]
	}
	for _, d := range decls {
		value, length := binary.Varint(data)
		m.env.Values[d.Slot], data = int(value), data[length:]
	}
	for len(data) > 0 {
		index, length := binary.Uvarint(data)
		m.env.Running[index], data = true, data[length:]
	}
}
