// The Lattigo runner. It takes a run's folder, and reports on standard output in JSON lines.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"time"
)

type object = map[string]any

func send(message object) { check(json.NewEncoder(os.Stdout).Encode(message)) }

func peakRSS() (bytes int) {
	_, rest, _ := strings.Cut(string(must(os.ReadFile("/proc/self/status"))), "VmHWM:")
	must(fmt.Sscan(rest, &bytes))
	return bytes * 1024
}

func library() string {
	info, _ := debug.ReadBuildInfo()
	for _, module := range info.Deps {
		if strings.Contains(module.Path, "lattigo") {
			return "Lattigo " + strings.TrimPrefix(module.Version, "v")
		}
	}
	return "Lattigo"
}

func totalBytes(ciphertexts []*Ciphertext) (total int) {
	for _, ciphertext := range ciphertexts {
		total += ciphertext.BinarySize()
	}
	return total
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage:", os.Args[0], "FOLDER")
		os.Exit(2)
	}
	job, circuit := readJob(os.Args[1]), readCircuit(os.Args[1])
	// The collector must not borrow cores that the other libraries do not get.
	runtime.GOMAXPROCS(job.Threads)
	seconds := object{}
	step := func(name string, work func()) {
		send(object{"step": name})
		start := time.Now()
		work()
		seconds[name] = time.Since(start).Seconds()
	}

	var client *Client
	step("keygen", func() { client = generateKeys(job.Params) })
	var inputs []*Ciphertext
	step("encrypt", func() {
		for _, input := range job.Inputs {
			inputs = append(inputs, client.encrypt(input))
		}
	})
	var executor *Executor
	step("prepare", func() { executor = newExecutor(circuit, newEvaluator(client.Scheme)) })

	send(object{"step": "eval"})
	report := func(done int) { send(object{"step": "eval", "done": done, "total": len(circuit.Operations)}) }
	var evaluation Evaluation
	var samples []float64
	runtime.GC()
	for start := time.Now(); len(samples) == 0 || len(samples) < job.Repeats && time.Since(start).Seconds() < job.RepeatSeconds; {
		evaluation = executor.evaluate(inputs, job.Threads, report)
		samples = append(samples, evaluation.seconds)
	}

	outputs := []any{}
	step("decrypt", func() {
		for i, output := range evaluation.outputs {
			outputs = append(outputs, client.decrypt(output, job.Outputs[i]))
		}
	})

	result := object{
		"seconds": seconds, "samples": samples, "barriers": append([]float64{}, evaluation.barriers...),
		"outputs": outputs, "library": library(),
		"bytes": object{
			"keys": client.keyBytes(), "inputs": totalBytes(inputs),
			"outputs": totalBytes(evaluation.outputs), "peak_rss": peakRSS(),
		},
	}
	for _, output := range evaluation.outputs {
		if client.integers != nil {
			budget := client.noiseBudget(output)
			if least, ok := result["noise_budget"].(float64); !ok || budget < least {
				result["noise_budget"] = budget
			}
		}
	}
	if client.integers != nil && len(inputs) > 0 {
		result["fresh_noise_budget"] = client.noiseBudget(inputs[0])
	}
	send(object{"result": result})
}
