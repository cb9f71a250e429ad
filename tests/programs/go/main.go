// Each mode spends its time across one of Go's changes of stack: main MODE MILLISECONDS.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
	"syscall"
	"time"
)

var (
	modes = map[string]func(){
		"systemstack": asksRuntime, "vdso": asksTime, "morestack": startsGrowing,
		"mcall": yields, "signal": signalsItself, "collector": collects, "leaf": callsLeaf,
	}
	kept []*[4]*int
)

//go:noinline
func asksRuntime() {
	var pcs [64]uintptr
	for i := 0; i < 10000; i++ {
		runtime.Callers(0, pcs[:])
	}
}

//go:noinline
func asksTime() {
	for i := 0; i < 50000; i++ {
		time.Now()
	}
}

//go:noinline
func needsRoom(n int) byte {
	var room [12000]byte
	room[n] = 1
	return room[n/2]
}

//go:noinline
func grows(done chan byte) { done <- needsRoom(9) }

//go:noinline
func startsGrowing() {
	done := make(chan byte)
	for i := 0; i < 2000; i++ {
		go grows(done)
		<-done
	}
}

//go:noinline
func yields() {
	for i := 0; i < 20000; i++ {
		runtime.Gosched()
	}
}

//go:noinline
func signalsItself() {
	runtime.LockOSThread()
	for i, pid, tid := 0, os.Getpid(), syscall.Gettid(); i < 2000; i++ {
		syscall.Tgkill(pid, tid, syscall.SIGURG)
	}
}

//go:noinline
func collects() {
	for len(kept) < 100000 {
		kept = append(kept, new([4]*int))
	}
	runtime.GC()
}

//go:noinline
func leaf(n int) (sum int) {
	for i := 0; i < n; i++ {
		sum += i * i
	}
	return
}

//go:noinline
func callsLeaf() { leaf(5000000) }

func cpuTime() time.Duration {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func main() {
	milliseconds, _ := strconv.Atoi(os.Args[2])
	if len(os.Args) > 3 {
		file, _ := os.Create(os.Args[3])
		pprof.StartCPUProfile(file)
		defer pprof.StopCPUProfile()
	}
	for cpuTime() < time.Duration(milliseconds)*time.Millisecond {
		modes[os.Args[1]]()
	}
}
