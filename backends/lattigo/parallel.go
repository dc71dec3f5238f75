package main

import (
	"bytes"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel calls work with each number below count, on as many threads as the job allows. Lower numbers start first.
func inParallel(count int, work func(int)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				work(i)
			}
		}()
	}
	workers.Wait()
}

// writeInOrder writes count parts of a file, which several threads make at once.
func writeInOrder(file io.Writer, count int, write func(io.Writer, int)) {
	turn, written := sync.NewCond(&sync.Mutex{}), 0
	buffers := sync.Pool{New: func() any { return new(bytes.Buffer) }}
	inParallel(count, func(i int) {
		part := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(part)
		write(part, i)
		turn.L.Lock()
		defer turn.L.Unlock()
		for written < i {
			turn.Wait()
		}
		must(part.WriteTo(file))
		written++
		turn.Broadcast()
	})
}
