package process

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
)

// lowestPriority is the highest nice value.
const lowestPriority = 19

// Yield leaves the process, and those that it starts from now on, only the processor time that others do not want.
// It needs Linux, where each thread has a priority of its own.
func (p *Process) Yield() error {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", p.PID()))
	if err != nil {
		return err
	}
	for _, thread := range threads {
		id, err := strconv.Atoi(thread.Name())
		if err == nil {
			err = syscall.Setpriority(syscall.PRIO_PROCESS, id, lowestPriority)
		}
		if err != nil && !errors.Is(err, syscall.ESRCH) {
			return fmt.Errorf("lower the priority of %s: %w", p.cmd.Path, err)
		}
	}
	return nil
}
