package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/bootstrapping"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"
)

// exchange reads and writes a folder's files of keys and ciphertexts, whose first lines belong to the harness. Format 1
// is Lattigo's own serialisation, and format 2 is packed.
type exchange struct {
	folder   string
	isPacked bool
}

func (files exchange) appendTo(name string, write func(io.Writer)) {
	file := must(os.OpenFile(filepath.Join(files.folder, name), os.O_WRONLY|os.O_APPEND, 0))
	writer := bufio.NewWriter(file)
	write(writer)
	check(writer.Flush())
	check(file.Close())
}

// open gives what follows a file's first line.
func (files exchange) open(name string) (*io.SectionReader, io.Closer) {
	file := must(os.Open(filepath.Join(files.folder, name)))
	start := int64(len(must(bufio.NewReader(file).ReadString('\n'))))
	return io.NewSectionReader(file, start, must(file.Stat()).Size()-start), file
}

// payloadOf opens a file of keys, which the garbage collector closes.
func (files exchange) payloadOf(name string) *bufio.Reader {
	payload, _ := files.open(name)
	return bufio.NewReader(payload)
}

// refuseIf tells the harness which of the folder's files is at fault, so that it can give the user's name for it.
func refuseIf(name string, fault error) {
	if fault != nil {
		send(object{"refused": name, "reason": fault.Error()})
		check(fault)
	}
}

func readObject(reader *bufio.Reader, into io.ReaderFrom) (err error) {
	// Lattigo panics on some malformed lengths.
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("%v", fault)
		}
	}()
	// Lattigo takes a ciphertext's metadata in one Read, which would stop short at the end of the buffer. It reports
	// the end of the file itself.
	_, _ = reader.Peek(reader.Size())
	_, err = into.ReadFrom(reader)
	return err
}

func readKey(reader *bufio.Reader, name string, into io.ReaderFrom) error {
	if isAtEnd(reader) {
		return fmt.Errorf("%s is missing", name)
	}
	if err := readObject(reader, into); err != nil {
		return fmt.Errorf("%s has other parameters, or is incomplete (%w)", name, err)
	}
	return nil
}

func (files exchange) saveUnpackedKeys(client *Client) {
	files.appendTo("secret", func(file io.Writer) { must(client.secret.WriteTo(file)) })
	files.appendTo("public", func(file io.Writer) {
		must(client.keys.WriteTo(file))
		if client.refreshing != nil {
			must(client.refreshing.keys.WriteTo(file))
		}
	})
}

func (files exchange) loadClient(scheme *Scheme) *Client {
	reader := files.payloadOf("secret")
	if files.isPacked {
		secret, err := scheme.unpackSecret(reader)
		refuseIf("secret", err)
		return newClient(scheme, secret)
	}
	secret := new(rlwe.SecretKey)
	refuseIf("secret", readKey(reader, "the secret key", secret))
	if !wholeChain(scheme.ring).holds(secret.Value) {
		refuseIf("secret", errors.New("the secret key has other parameters"))
	}
	return newClient(scheme, secret)
}

func (files exchange) loadEncryptionKey(scheme *Scheme) {
	if !files.isPacked {
		check(errors.New("files of format 1 have no encryption key"))
	}
	refuseIf("encrypt", scheme.unpackEncryptionKey(files.payloadOf("encrypt")))
}

func (files exchange) loadEvaluationKeys(scheme *Scheme, payload *io.SectionReader, circuit Circuit) {
	if files.isPacked {
		refuseIf("public", scheme.unpackEvaluationKeys(payload, circuit))
		return
	}
	if scheme.keys != nil {
		return
	}
	reader := bufio.NewReader(payload)
	scheme.keys = rlwe.NewMemEvaluationKeySet(nil)
	refuseIf("public", readKey(reader, "the set of evaluation keys", scheme.keys))
	if scheme.refreshing != nil {
		scheme.refreshing.keys = new(bootstrapping.EvaluationKeys)
		refuseIf("public", readKey(reader, "the bootstrapping key", scheme.refreshing.keys))
	}
	refuseIf("public", scheme.checkKeys())
}

func (files exchange) writeCiphertext(scheme *Scheme, file io.Writer, ciphertext *Ciphertext) {
	if files.isPacked {
		scheme.packCiphertext(file, ciphertext)
	} else {
		must(ciphertext.WriteTo(file))
	}
}

func (files exchange) saveCiphertexts(scheme *Scheme, name string, ciphertexts []*Ciphertext) {
	files.appendTo(name, func(file io.Writer) {
		writeInOrder(file, len(ciphertexts), func(part io.Writer, i int) { files.writeCiphertext(scheme, part, ciphertexts[i]) })
	})
}

func (files exchange) readCiphertext(scheme *Scheme, reader *bufio.Reader) (*Ciphertext, error) {
	if files.isPacked {
		return scheme.unpackCiphertext(reader)
	}
	ciphertext := new(Ciphertext)
	if err := readObject(reader, ciphertext); err != nil {
		return nil, err
	}
	if !scheme.fits(ciphertext) {
		return nil, errOtherParameters
	}
	return ciphertext, nil
}

func (scheme *Scheme) fits(ciphertext *Ciphertext) bool {
	parts := ciphertext.Value
	isMisshapen := func(part ring.Poly) bool {
		primes := len(part.Coeffs)
		return primes == 0 || primes > scheme.ring.QCount() || primes != len(parts[0].Coeffs) ||
			slices.ContainsFunc(part.Coeffs, func(row []uint64) bool { return len(row) != scheme.ring.N() })
	}
	return ciphertext.MetaData != nil && len(parts) >= 2 && len(parts) <= mostParts && !slices.ContainsFunc(parts, isMisshapen)
}

// openCiphertexts gives a function that takes each of the job's ciphertexts once. If positions is not nil, it has the
// inputs that are used, and where each must be.
func (files exchange) openCiphertexts(scheme *Scheme, job Job, positions map[int]Position) (take func(number int) *Ciphertext, closeAll func()) {
	// The protocol of format 1 neither checks a ciphertext's position nor names the file of an invalid one.
	isStrict := files.isPacked || job.Sources != nil
	isUsed := func(number int) bool {
		_, isListed := positions[number]
		return isListed || positions == nil
	}
	var opened []*sourceFile
	var closers []io.Closer
	for _, source := range job.sources() {
		payload, closer := files.open(source.File)
		closers = append(closers, closer)
		read := func(reader *bufio.Reader, number int) (*Ciphertext, error) {
			ciphertext, err := files.readCiphertext(scheme, reader)
			if position, isListed := positions[number]; err == nil && isListed && isStrict {
				err = scheme.checkPosition(ciphertext, position)
			}
			return ciphertext, err
		}
		fail := check
		if isStrict {
			fail = func(fault error) { refuseIf(source.File, fault) }
		}
		opened = append(opened, &sourceFile{Source: source, payload: payload, read: read, fail: fail, isUsed: isUsed})
	}
	return joinSources(opened, scheme.ciphertextShape(scheme.topLevel()).memory()*2), func() {
		for _, closer := range closers {
			check(closer.Close())
		}
	}
}
