// A program that profiles itself, into the files that its two arguments name.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
)

var heat uint64
var trays [][]byte

// The compiler inlines this one.
func mix(value uint64) uint64 { return value*31 + value/7 }

//go:noinline
func stoke(steps int) {
	for step := 0; step < steps; step++ {
		heat = mix(heat) + 1
	}
}

//go:noinline
func glaze(layers int) {
	trays = append(trays, make([]byte, 1<<22))
	stoke(30_000_000)
	if layers > 1 {
		glaze(layers - 1)
	}
}

func main() {
	cpu, _ := os.Create(os.Args[1])
	pprof.StartCPUProfile(cpu)
	stoke(60_000_000)
	glaze(3)
	pprof.StopCPUProfile()
	heap, _ := os.Create(os.Args[2])
	runtime.GC()
	pprof.WriteHeapProfile(heap)
}
