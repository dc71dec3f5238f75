// The Lattigo runner. It takes a run's folder, and reports on standard output in JSON lines.
package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/tuneinsight/lattigo/v6/core/rlwe"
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

type runner struct {
	files           exchange
	job             Job
	result, seconds object
}

func (runner *runner) timed(name string, work func()) {
	send(object{"step": name})
	start := time.Now()
	work()
	runner.seconds[name] = time.Since(start).Seconds()
}

func (runner *runner) prepare(scheme *Scheme, circuit Circuit) (executor *Executor) {
	runner.timed("prepare", func() { executor = newExecutor(circuit, newEvaluator(scheme), runner.job.PreparedBytes) })
	// The garbage of loading and preparing is not the evaluation's to collect.
	runtime.GC()
	return executor
}

func (runner *runner) evaluate(executor *Executor, input func(int) *Ciphertext) []*Ciphertext {
	job := runner.job
	runner.result["unprepared_constants"] = executor.unprepared

	send(object{"step": "eval"})
	report := func(done int) { send(object{"step": "eval", "done": done, "total": len(executor.Operations)}) }
	var evaluation Evaluation
	var samples []float64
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

// sizes gives the bytes that the files would hold, and the peak of memory.
func (runner *runner) sizes(scheme *Scheme, inputs, outputs []*Ciphertext) object {
	isPacked, keyBytes, sizeOf := runner.files.isPacked, scheme.keyBytes(), (*Ciphertext).BinarySize
	if isPacked {
		keyBytes, sizeOf = scheme.packedKeyBytes(), scheme.packedCiphertextBytes
	}
	inputBytes, outputBytes := 0, 0
	for i, isPublic := range runner.job.arePublic() {
		if isPacked && !isPublic {
			inputBytes += scheme.seededCiphertextBytes()
		} else {
			inputBytes += sizeOf(inputs[i])
		}
	}
	for _, output := range outputs {
		outputBytes += sizeOf(output)
	}
	return object{"keys": keyBytes, "inputs": inputBytes, "outputs": outputBytes, "peak_rss": peakRSS()}
}

func (runner *runner) takeAllSteps() {
	job, result, circuit := runner.job, runner.result, readCircuit(runner.files.folder)
	var client *Client
	runner.timed("keygen", func() {
		client = generateKeys(job.Params)
		if len(job.PublicInputs) > 0 || circuit.needsEncryptionKey() {
			client.useEncryptionKey(client.newEncryptionKey())
		}
	})
	var inputs []*Ciphertext
	runner.timed("encrypt", func() {
		for i, isPublic := range job.arePublic() {
			if isPublic {
				inputs = append(inputs, client.encryptPublicly(job.inputs[i]))
			} else {
				inputs = append(inputs, client.encrypt(job.inputs[i]))
			}
		}
	})
	outputs := runner.evaluate(runner.prepare(client.Scheme, circuit), func(number int) *Ciphertext { return inputs[number] })
	runner.decrypt(client, outputs)

	result["bytes"] = runner.sizes(client.Scheme, inputs, outputs)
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

func (runner *runner) takeKeygenStep() {
	files, given := runner.files, runner.job.Params
	if !files.isPacked {
		var client *Client
		runner.timed("keygen", func() { client = generateKeys(given) })
		files.saveUnpackedKeys(client)
		return
	}
	runner.timed("keygen", func() {
		scheme := newScheme(given)
		client := newClient(scheme, rlwe.NewKeyGenerator(scheme.ring).GenSecretKeyNew())
		files.appendTo("secret", client.packSecret)
		files.appendTo("encrypt", client.packNewEncryptionKey)
		files.appendTo("public", client.packNewEvaluationKeys)
	})
}

func (runner *runner) takeExtendStep() {
	if !runner.files.isPacked {
		check(errors.New("'extend' needs files of format 2"))
	}
	client := runner.files.loadClient(newScheme(runner.job.Params))
	runner.timed("keygen", func() { runner.files.appendTo("public", client.packNewEvaluationKeys) })
}

func (runner *runner) takeEncryptStep() {
	files, job, scheme := runner.files, runner.job, newScheme(runner.job.Params)
	var write func(io.Writer, slotValues)
	switch {
	case len(job.PublicInputs) > 0:
		if slices.Contains(job.arePublic(), false) {
			check(errors.New("public_inputs must list all of a file's inputs, or none"))
		}
		files.loadEncryptionKey(scheme)
		write = func(file io.Writer, values slotValues) { scheme.packCiphertext(file, scheme.encryptPublicly(values)) }
	case files.isPacked:
		write = files.loadClient(scheme).packSeededEncryption
	default:
		client := files.loadClient(scheme)
		write = func(file io.Writer, values slotValues) { files.writeCiphertext(scheme, file, client.encrypt(values)) }
	}
	runner.timed("encrypt", func() {
		files.appendTo("out", func(file io.Writer) {
			for _, input := range job.inputs {
				write(file, input)
			}
		})
	})
}

func (runner *runner) prepareFromFiles(scheme *Scheme, keys *io.SectionReader) *Executor {
	circuit := readCircuit(runner.files.folder)
	runner.files.loadEvaluationKeys(scheme, keys, circuit)
	if circuit.needsEncryptionKey() {
		runner.files.loadEncryptionKey(scheme)
	}
	return runner.prepare(scheme, circuit)
}

func (runner *runner) answer(query Job, scheme *Scheme, executor *Executor) {
	files, results := runner.files, len(executor.Outputs)-query.Kept
	if query.Kept < 0 || results < 0 {
		check(fmt.Errorf("%d outputs cannot be kept, of %d", query.Kept, len(executor.Outputs)))
	}
	take, closeAll := files.openCiphertexts(scheme, query, executor.inputPositions())
	defer closeAll()
	outputs := runner.evaluate(executor, take)
	files.saveCiphertexts(scheme, "out", outputs[:results])
	if query.Kept > 0 {
		files.saveCiphertexts(scheme, "state", outputs[results:])
	}
}

func (runner *runner) takeEvalStep() {
	scheme := newScheme(runner.job.Params)
	keys, file := runner.files.open("public")
	defer file.Close()
	runner.answer(runner.job, scheme, runner.prepareFromFiles(scheme, keys))
}

// serve loads the keys once. The order "eval" takes the job's sources anew, and "prepare" takes the circuit anew.
func (runner *runner) serve() {
	scheme, orders := newScheme(runner.job.Params), bufio.NewScanner(os.Stdin)
	// A later circuit may need more of the keys. They must come from this very file, whatever has its name by then.
	keys, file := runner.files.open("public")
	defer file.Close()
	nextOrder := func() string {
		send(object{"result": runner.result})
		clear(runner.seconds)
		orders.Scan()
		return orders.Text()
	}
	for order := "prepare"; order == "prepare"; {
		executor := runner.prepareFromFiles(scheme, keys)
		for order = nextOrder(); order == "eval"; order = nextOrder() {
			runner.answer(readJob(runner.files.folder), scheme, executor)
		}
	}
}

func (runner *runner) takeDecryptStep() {
	client := runner.files.loadClient(newScheme(runner.job.Params))
	take, closeAll := runner.files.openCiphertexts(client.Scheme, runner.job, nil)
	defer closeAll()
	ciphertexts := make([]*Ciphertext, runner.job.Ciphertexts)
	for i := range ciphertexts {
		ciphertexts[i] = take(i)
	}
	if spent := slices.IndexFunc(ciphertexts, client.isSpent); spent >= 0 {
		refuseIf("in", fmt.Errorf("the noise budget of ciphertext %d is spent", spent+1))
	}
	runner.decrypt(client, ciphertexts)
}

func (runner *runner) run() {
	switch step := runner.job.Step; step {
	case "keygen":
		runner.takeKeygenStep()
	case "extend":
		runner.takeExtendStep()
	case "encrypt":
		runner.takeEncryptStep()
	case "eval":
		runner.takeEvalStep()
	case "serve":
		runner.serve()
	case "decrypt":
		runner.takeDecryptStep()
	case "":
		runner.takeAllSteps()
	default:
		check(fmt.Errorf("unknown step '%s'", step))
	}
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage:", os.Args[0], "FOLDER")
		os.Exit(2)
	}
	job, seconds := readJob(os.Args[1]), object{}
	files := exchange{os.Args[1], job.FileFormat == packedFileFormat}
	runner := runner{files, job, object{"seconds": seconds, "library": library()}, seconds}
	// The garbage collector must not borrow cores that the other libraries do not get.
	runtime.GOMAXPROCS(runner.job.Threads)
	// In a large ring the keys take gigabytes. By default as much garbage again would gather beside them, in fresh pages
	// that the kernel must clear first.
	switch degree := runner.job.Params.RingDegree; {
	case degree >= 1<<16:
		debug.SetGCPercent(10)
	case degree >= 1<<14:
		debug.SetGCPercent(30)
	}
	runner.run()
	send(object{"result": runner.result})
}
