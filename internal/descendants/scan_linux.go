package descendants

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A pidCursor is the position of the kernel's pid allocator at one time. Pids are
// allocated in ascending order until they wrap around, so the processes created
// between two cursors can be enumerated without listing /proc. The zero value is unknown.
type pidCursor struct {
	lastPID int
	time    time.Time
}

// getMinCycleTime returns a lower bound on the time that it takes to allocate every pid once.
var getMinCycleTime = sync.OnceValue(func() time.Duration {
	const minAllocationInterval = 4 * time.Microsecond
	return time.Duration(readNumber("/proc/sys/kernel/pid_max")) * minAllocationInterval
})

// readNumber returns 0 on failure, and then each scan lists /proc. It makes three
// system calls, where [os.ReadFile] would also register the file with the netpoller.
func readNumber(path string) int {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0
	}
	defer func() { _ = unix.Close(fd) }()
	var buffer [16]byte
	size, err := unix.Read(fd, buffer[:])
	if err != nil {
		return 0
	}
	number, _ := strconv.Atoi(strings.TrimSpace(string(buffer[:size])))
	return number
}

// hasOwnProcfs is false if /proc is missing, or belongs to another pid namespace.
var hasOwnProcfs = sync.OnceValue(func() bool {
	target, err := os.Readlink("/proc/self")
	return err == nil && target == strconv.Itoa(hostPID)
})

func readPIDCursor() pidCursor {
	return pidCursor{time: time.Now(), lastPID: readNumber("/proc/sys/kernel/ns_last_pid")}
}

// canEnumerateUntil reports whether the pids allocated from c to end are one short range.
func (c pidCursor) canEnumerateUntil(end pidCursor) bool {
	const maxRangeSize = 4096
	size := end.lastPID - c.lastPID
	return c.lastPID > 0 && size >= 0 && size <= maxRangeSize && time.Since(c.time) < getMinCycleTime()
}

// scanPIDs calls visit with the pid of each process created after start, and with others.
//
// A process can fork and exit before it is visited, so scanPIDs continues with the pids
// allocated during the scan. It returns false if a busy machine never let it finish.
func scanPIDs(start pidCursor, visit func(pid int)) (complete bool) {
	// A fork in progress has its pid but is not yet in /proc, so a range overlaps the listing before it.
	const maxRoundCount, listingOverlap = 32, 32
	var listed map[int]bool
	for range maxRoundCount {
		end, visitCount := readPIDCursor(), 0
		if start.canEnumerateUntil(end) {
			for pid := start.lastPID + 1; pid <= end.lastPID; pid++ {
				visit(pid)
				visitCount++
			}
		} else {
			pids := listPIDs()
			for _, pid := range pids {
				if !listed[pid] {
					visit(pid)
					visitCount++
				}
			}
			if end.lastPID -= listingOverlap; end.lastPID <= 0 { // the next pass must list /proc again
				listed = make(map[int]bool, len(pids))
				for _, pid := range pids {
					listed[pid] = true
				}
			}
		}
		if start = end; visitCount == 0 {
			return true
		}
	}
	return false
}

func listPIDs() []int {
	directory, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer directory.Close()
	names, _ := directory.Readdirnames(0) // a partial listing is still usable
	return parsePIDs(names)
}
