package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/tuneinsight/lattigo/v6/circuits/ckks/bootstrapping"
	"github.com/tuneinsight/lattigo/v6/core/rlwe"
)

// The three files of keys in format 2 are:
//
//	secret   fingerprint, two bits for each coefficient
//	encrypt  fingerprint, seed, body
//	public   for each key, in rising order of labels: label, length of the rest, fingerprint, seed, each digit's body
const ternaryModulus = 3

func describeFault(name string, fault error) error {
	switch fault {
	case nil:
		return nil
	case errIncomplete:
		return fmt.Errorf("%s is incomplete", name)
	case errOtherParameters:
		return fmt.Errorf("%s has other parameters", name)
	default:
		return fmt.Errorf("%s is not valid: %w", name, fault)
	}
}

// unpackOnlyKey reads a file that holds one key.
func unpackOnlyKey(file *bufio.Reader, name string, read func(*unpacker)) error {
	if isAtEnd(file) {
		return fmt.Errorf("%s is missing", name)
	}
	unpacker := &unpacker{file: file}
	read(unpacker)
	unpacker.require(isAtEnd(file), errOtherParameters)
	return describeFault(name, unpacker.fault)
}

func (client *Client) packSecret(file io.Writer) {
	packer := packer{file: file}
	packer.word(wholeChain(client.ring).fingerprint())
	packer.row(ternaryOf(client.ring, client.secret), ternaryModulus)
}

func (scheme *Scheme) unpackSecret(file *bufio.Reader) (*rlwe.SecretKey, error) {
	ternary := make([]uint64, scheme.ring.N())
	read := func(unpacker *unpacker) {
		unpacker.fingerprint(wholeChain(scheme.ring))
		unpacker.row(ternary, ternaryModulus)
	}
	if err := unpackOnlyKey(file, "the secret key", read); err != nil {
		return nil, err
	}
	return secretFrom(scheme.ring, ternary), nil
}

func (client *Client) packNewEncryptionKey(file io.Writer) {
	packer, shape, key := packer{file: file}, client.encryptionKeyShape(), client.newEncryptionKey()
	seed := newSeed()
	remask(shape, client.secret, key.Value[0], key.Value[1], byAES(seed, shape))
	packer.word(shape.seededFingerprint())
	packer.bytes(seed[:])
	packer.polynomial(shape, key.Value[0])
}

func (scheme *Scheme) unpackEncryptionKey(file *bufio.Reader) error {
	shape, key := scheme.encryptionKeyShape(), scheme.blankEncryptionKey()
	err := unpackOnlyKey(file, "the encryption key", func(unpacker *unpacker) {
		unpacker.seededEncryptions(shape, []rlwe.VectorQP{key.Value})
	})
	if err == nil {
		scheme.useEncryptionKey(key)
	}
	return err
}

func (wanted wantedKey) label() uint64 { return uint64(wanted.kind)<<32 | wanted.element }

// length gives the bytes that follow a key's label and length.
func (wanted wantedKey) length() int {
	return wordBytes + seedBytes + wanted.digits()*wanted.packedBytes()
}

// keysInFileOrder lists each key once, though two rotations may have the same Galois element.
func (scheme *Scheme) keysInFileOrder() []wantedKey {
	keys := scheme.wantedKeys()
	slices.SortStableFunc(keys, func(a, b wantedKey) int { return cmp.Compare(a.label(), b.label()) })
	return slices.CompactFunc(keys, func(a, b wantedKey) bool { return a.label() == b.label() })
}

func (scheme *Scheme) packedKeyBytes() (total int) {
	for _, wanted := range scheme.keysInFileOrder() {
		total += 2*wordBytes + wanted.length()
	}
	return total
}

func (client *Client) packNewEvaluationKeys(file io.Writer) {
	maker, keys := client.newSeededKeyMaker(), client.keysInFileOrder()
	writeInOrder(file, len(keys), func(part io.Writer, i int) {
		packer, wanted := packer{file: part}, keys[i]
		key, seed := maker.make(wanted)
		packer.word(wanted.label())
		packer.word(uint64(wanted.length()))
		packer.word(wanted.seededFingerprint())
		packer.bytes(seed[:])
		for _, digit := range key.Value {
			packer.polynomial(wanted.shape, digit[0][0])
		}
	})
}

// seededEncryptions reads a fingerprint, a seed and the bodies of some encryptions, and draws their masks.
func (unpacker *unpacker) seededEncryptions(shape shape, into []rlwe.VectorQP) {
	expand := unpacker.seededFingerprint(shape)
	var seed maskSeed
	unpacker.bytes(seed[:])
	next := expand(seed, shape)
	for _, encryption := range into {
		if unpacker.polynomial(shape, encryption[0]); unpacker.fault == nil {
			next(encryption[1])
		}
	}
}

// findEvaluationKey passes over any keys before the wanted one, and returns the bytes after its label and length.
func findEvaluationKey(file *io.SectionReader, wanted wantedKey) (io.Reader, error) {
	unpacker := unpacker{file: file}
	for must(file.Seek(0, io.SeekCurrent)) < file.Size() {
		label, length := unpacker.word(), unpacker.word()
		if unpacker.fault == nil && label > wanted.label() {
			break
		}
		start := must(file.Seek(0, io.SeekCurrent))
		unpacker.require(label < wanted.label() || length == uint64(wanted.length()), errOtherParameters)
		if unpacker.require(length <= uint64(file.Size()-start), errIncomplete); unpacker.fault != nil {
			return nil, describeFault(wanted.name, unpacker.fault)
		}
		must(file.Seek(int64(length), io.SeekCurrent))
		if label == wanted.label() {
			return io.NewSectionReader(file, start, int64(length)), nil
		}
	}
	return nil, fmt.Errorf("%s is missing", wanted.name)
}

// unpackEvaluationKey reads only the digits that a key switch at this level takes.
func unpackEvaluationKey(file io.Reader, wanted wantedKey, level int) (*rlwe.EvaluationKey, error) {
	unpacker, key := unpacker{file: file}, new(rlwe.EvaluationKey)
	for range wanted.ring.BaseRNSDecompositionVectorSize(level, wanted.levelP) {
		key.Value = append(key.Value, []rlwe.VectorQP{rlwe.NewVectorQP(wanted.ring, 2, wanted.levelQ, wanted.levelP)})
	}
	unpacker.seededEncryptions(wanted.shape, slices.Concat(key.Value...))
	return key, describeFault(wanted.name, unpacker.fault)
}

// unpackEvaluationKeys reads whatever a circuit needs of the keys, and the scheme does not have yet.
func (scheme *Scheme) unpackEvaluationKeys(file *io.SectionReader, circuit Circuit) error {
	if scheme.keys == nil {
		scheme.keys = rlwe.NewMemEvaluationKeySet(nil)
		if scheme.refreshing != nil {
			scheme.refreshing.keys = &bootstrapping.EvaluationKeys{MemEvaluationKeySet: rlwe.NewMemEvaluationKeySet(nil)}
		}
	}
	highestRotations := scheme.highestRotations(circuit)
	levelOf := func(wanted wantedKey) int {
		if wanted.kind == ownRotation {
			return min(highestRotations[wanted.element], wanted.levelQ)
		}
		return wanted.levelQ
	}
	lacking := slices.DeleteFunc(scheme.keysInFileOrder(), func(wanted wantedKey) bool {
		key := scheme.findKey(wanted)
		return key != nil && len(key.Value) >= wanted.ring.BaseRNSDecompositionVectorSize(levelOf(wanted), wanted.levelP)
	})

	must(file.Seek(0, io.SeekStart))
	parts, keys, faults := make([]io.Reader, len(lacking)), make([]*rlwe.EvaluationKey, len(lacking)), make([]error, len(lacking))
	for i, wanted := range lacking {
		if parts[i], faults[i] = findEvaluationKey(file, wanted); faults[i] != nil {
			return faults[i]
		}
	}
	inParallel(len(lacking), func(i int) { keys[i], faults[i] = unpackEvaluationKey(parts[i], lacking[i], levelOf(lacking[i])) })
	for i, key := range keys {
		scheme.storeKey(lacking[i], key)
	}
	return cmp.Or(faults...)
}
