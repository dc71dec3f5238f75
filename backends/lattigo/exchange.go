package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/bootstrapping"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"
)

const bytesReadAhead = 64 << 20

// appendTo adds keys or ciphertexts to a file whose first line belongs to the harness.
func appendTo[T io.WriterTo](path string, objects ...T) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	writer := bufio.NewWriter(file)
	for _, object := range objects {
		must(object.WriteTo(writer))
	}
	check(writer.Flush())
	check(file.Close())
}

// refuse tells the harness which of the folder's files is at fault, so that it can give the user's name for it.
func refuse(path string, reason error) {
	send(object{"refused": filepath.Base(path), "reason": reason.Error()})
	check(reason)
}

// payloadOf reads a file of keys or ciphertexts, past the first line. The file stays open until the runner ends.
func payloadOf(path string) *bufio.Reader {
	reader := bufio.NewReader(must(os.Open(path)))
	must(reader.ReadString('\n'))
	return reader
}

func readObject(reader *bufio.Reader, into io.ReaderFrom) (err error) {
	// Lattigo panics on some malformed lengths.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	_, err = into.ReadFrom(reader)
	return err
}

func readKey(path string, reader *bufio.Reader, name string, into io.ReaderFrom) {
	if _, err := reader.Peek(1); err == io.EOF {
		refuse(path, fmt.Errorf("%s is missing", name))
	}
	if err := readObject(reader, into); err != nil {
		refuse(path, fmt.Errorf("%s has other parameters, or is incomplete (%w)", name, err))
	}
}

func (client *Client) save(secretPath, publicPath string) {
	appendTo(secretPath, client.secret)
	appendTo(publicPath, client.keys)
	if client.refreshing != nil {
		appendTo(publicPath, client.refreshing.keys)
	}
}

func loadClient(given Parameters, path string) *Client {
	scheme, secret := newScheme(given), new(rlwe.SecretKey)
	readKey(path, payloadOf(path), "the secret key", secret)
	if !wholeChain(scheme.ring).holds(secret.Value) {
		refuse(path, errors.New("the secret key has other parameters"))
	}
	return newClient(scheme, secret)
}

func loadPublicKeys(given Parameters, path string) *Scheme {
	scheme, reader := newScheme(given), payloadOf(path)
	scheme.keys = rlwe.NewMemEvaluationKeySet(nil)
	readKey(path, reader, "the set of evaluation keys", scheme.keys)
	if scheme.refreshing != nil {
		scheme.refreshing.keys = new(bootstrapping.EvaluationKeys)
		readKey(path, reader, "the bootstrapping key", scheme.refreshing.keys)
	}
	if err := scheme.checkKeys(); err != nil {
		refuse(path, err)
	}
	return scheme
}

// openCiphertexts gives a function that takes each of a file's ciphertexts once, and reads them as they are asked for.
// The start of the file is read at once, so that the time of a small evaluation includes no reading.
func (scheme *Scheme) openCiphertexts(path string, count int) func(number int) *Ciphertext {
	reader := payloadOf(path)
	var read []*Ciphertext
	readNext := func() int {
		ciphertext := new(Ciphertext)
		if err := readObject(reader, ciphertext); err != nil {
			check(fmt.Errorf("ciphertext %d is not valid: %w", len(read)+1, err))
		}
		if !scheme.fits(ciphertext) {
			check(fmt.Errorf("ciphertext %d is not valid: it has other parameters", len(read)+1))
		}
		read = append(read, ciphertext)
		return ciphertext.BinarySize()
	}
	for bytes := 0; len(read) < count && bytes < bytesReadAhead; {
		bytes += readNext()
	}
	var lock sync.Mutex
	return func(number int) (ciphertext *Ciphertext) {
		lock.Lock()
		defer lock.Unlock()
		for len(read) <= number {
			readNext()
		}
		if ciphertext, read[number] = read[number], nil; ciphertext == nil {
			check(fmt.Errorf("input %d is read twice", number+1))
		}
		return ciphertext
	}
}

func (scheme *Scheme) fits(ciphertext *Ciphertext) bool {
	parts := ciphertext.Value
	isMisshapen := func(part ring.Poly) bool {
		primes := len(part.Coeffs)
		return primes == 0 || primes > scheme.ring.QCount() || primes != len(parts[0].Coeffs) ||
			slices.ContainsFunc(part.Coeffs, func(row []uint64) bool { return len(row) != scheme.ring.N() })
	}
	return ciphertext.MetaData != nil && len(parts) >= 2 && len(parts) <= 3 && !slices.ContainsFunc(parts, isMisshapen)
}
