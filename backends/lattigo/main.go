// The Lattigo runner. It takes a run's folder, and reports on standard output in JSON lines.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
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

type runner struct {
	folder          string
	job             Job
	result, seconds object
}

func (runner *runner) timed(name string, work func()) {
	send(object{"step": name})
	start := time.Now()
	work()
	runner.seconds[name] = time.Since(start).Seconds()
}

func (runner *runner) keygen() (client *Client) {
	runner.timed("keygen", func() { client = generateKeys(runner.job.Params) })
	return client
}

func (runner *runner) encrypt(client *Client) (inputs []*Ciphertext) {
	runner.timed("encrypt", func() {
		for _, input := range runner.job.Inputs {
			inputs = append(inputs, client.encrypt(input))
		}
	})
	return inputs
}

func (runner *runner) evaluate(scheme *Scheme, input func(int) *Ciphertext) []*Ciphertext {
	job, circuit := runner.job, readCircuit(runner.folder)
	var executor *Executor
	runner.timed("prepare", func() { executor = newExecutor(circuit, newEvaluator(scheme), job.PreparedBytes) })
	runner.result["unprepared_constants"] = executor.unprepared

	send(object{"step": "eval"})
	report := func(done int) { send(object{"step": "eval", "done": done, "total": len(circuit.Operations)}) }
	var evaluation Evaluation
	var samples []float64
	runtime.GC()
	for start := time.Now(); len(samples) == 0 || len(samples) < job.Repeats && time.Since(start).Seconds() < job.RepeatSeconds; {
		evaluation = executor.evaluate(input, job.Threads, report)
		samples = append(samples, evaluation.seconds)
	}
	runner.result["samples"], runner.result["barriers"] = samples, append([]float64{}, evaluation.barriers...)
	return evaluation.outputs
}

func (runner *runner) decrypt(client *Client, ciphertexts []*Ciphertext) {
	outputs := []any{}
	runner.timed("decrypt", func() {
		for i, ciphertext := range ciphertexts {
			outputs = append(outputs, client.decrypt(ciphertext, runner.job.Outputs[i]))
		}
	})
	runner.result["outputs"] = outputs
}

func (runner *runner) takeAllSteps() {
	client, result := runner.keygen(), runner.result
	inputs := runner.encrypt(client)
	outputs := runner.evaluate(client.Scheme, func(number int) *Ciphertext { return inputs[number] })
	runner.decrypt(client, outputs)

	result["bytes"] = object{
		"keys": client.keyBytes(), "inputs": totalBytes(inputs), "outputs": totalBytes(outputs), "peak_rss": peakRSS(),
	}
	if client.integers == nil {
		return
	}
	for _, output := range outputs {
		budget := client.noiseBudget(output)
		if least, ok := result["noise_budget"].(float64); !ok || budget < least {
			result["noise_budget"] = budget
		}
	}
	if len(inputs) > 0 {
		result["fresh_noise_budget"] = client.noiseBudget(inputs[0])
	}
}

func (runner *runner) run() {
	job := runner.job
	file := func(name string) string { return filepath.Join(runner.folder, name) }
	switch job.Step {
	case "keygen":
		runner.keygen().save(file("secret"), file("public"))
	case "encrypt":
		client := loadClient(job.Params, file("secret"))
		runner.timed("encrypt", func() {
			for _, input := range job.Inputs {
				appendTo(file("out"), client.encrypt(input))
			}
		})
	case "eval":
		scheme := loadPublicKeys(job.Params, file("public"))
		appendTo(file("out"), runner.evaluate(scheme, scheme.openCiphertexts(file("in"), job.Ciphertexts))...)
	case "decrypt":
		client := loadClient(job.Params, file("secret"))
		take, ciphertexts := client.openCiphertexts(file("in"), job.Ciphertexts), make([]*Ciphertext, job.Ciphertexts)
		for i := range ciphertexts {
			ciphertexts[i] = take(i)
		}
		if spent := slices.IndexFunc(ciphertexts, client.isSpent); spent >= 0 {
			refuse(file("in"), fmt.Errorf("the noise budget of ciphertext %d is spent", spent+1))
		}
		runner.decrypt(client, ciphertexts)
	case "":
		runner.takeAllSteps()
	default:
		check(fmt.Errorf("unknown step '%s'", job.Step))
	}
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage:", os.Args[0], "FOLDER")
		os.Exit(2)
	}
	seconds := object{}
	runner := runner{os.Args[1], readJob(os.Args[1]), object{"seconds": seconds, "library": library()}, seconds}
	// The garbage collector must not borrow cores that the other libraries do not get.
	runtime.GOMAXPROCS(runner.job.Threads)
	// In the largest ring the keys take gigabytes, and by default as much garbage again would gather beside them.
	if runner.job.Params.RingDegree >= 1<<16 {
		debug.SetGCPercent(10)
	}
	runner.run()
	send(object{"result": runner.result})
}
