package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/bootstrapping"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
	"github.com/tuneinsight/lattigo/v6/ring"
)

// appendTo adds keys or ciphertexts to a file whose first line is the harness's.
func appendTo[T io.WriterTo](path string, objects ...T) {
	file := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
	writer := bufio.NewWriter(file)
	for _, object := range objects {
		must(object.WriteTo(writer))
	}
	check(writer.Flush())
	check(file.Close())
}

func readFrom[T io.ReaderFrom](path, what string, objects ...T) {
	// Lattigo panics on some malformed lengths.
	defer func() {
		if fault := recover(); fault != nil {
			check(fmt.Errorf("%s are not valid: %v", what, fault))
		}
	}()
	file := must(os.Open(path))
	defer file.Close()
	reader := bufio.NewReader(file)
	must(reader.ReadString('\n'))
	for _, object := range objects {
		if _, err := object.ReadFrom(reader); err != nil {
			panic(err)
		}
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
	secret := new(rlwe.SecretKey)
	readFrom(path, "the keys", secret)
	return newClient(newScheme(given), secret)
}

func loadPublicKeys(given Parameters, path string) *Scheme {
	scheme := newScheme(given)
	scheme.keys = rlwe.NewMemEvaluationKeySet(nil)
	keys := []io.ReaderFrom{scheme.keys}
	if scheme.refreshing != nil {
		scheme.refreshing.keys = new(bootstrapping.EvaluationKeys)
		keys = append(keys, scheme.refreshing.keys)
	}
	readFrom(path, "the keys", keys...)
	return scheme
}

func (scheme *Scheme) loadCiphertexts(path string, count int) []*Ciphertext {
	ciphertexts := make([]*Ciphertext, count)
	for i := range ciphertexts {
		ciphertexts[i] = new(Ciphertext)
	}
	readFrom(path, "the ciphertexts", ciphertexts...)
	for i, ciphertext := range ciphertexts {
		if !scheme.fits(ciphertext) {
			check(fmt.Errorf("ciphertext %d is not valid: it has other parameters", i+1))
		}
	}
	return ciphertexts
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
