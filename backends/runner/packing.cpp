#include "runner/packing.hpp"

#include <cmath>
#include <iomanip>
#include <sstream>

#include "runner/key_checks.hpp"

namespace t2::runner {
namespace {

constexpr unsigned kBitsInWord = 64;
constexpr uint64_t kTernaryValues = 3;
/// Two CKKS scales count as equal if they differ by less than this share.
constexpr Scalar kScaleRounding = 0x1p-44L;

class ByteCounter final : public std::streambuf {
 public:
  size_t count() const { return count_; }

 private:
  std::streamsize xsputn(const char* /*bytes*/, std::streamsize size) override {
    count_ += static_cast<size_t>(size);
    return size;
  }
  int_type overflow(int_type byte) override {
    ++count_;
    return byte;
  }

  size_t count_ = 0;
};

unsigned residue_width(uint64_t modulus) { return static_cast<unsigned>(std::bit_width(modulus - 1)); }

/// Has a spare word at the end, so that any residue can be taken from two neighbouring words.
/// The words are the thread's own, and hold whatever their last use left.
std::span<uint64_t> words_for(size_t count, uint64_t modulus) {
  thread_local std::vector<uint64_t> words;
  words.resize(std::max(words.size(), count * residue_width(modulus) / kBitsInWord + 2));
  return words;
}

std::string describe(Position position) {
  std::ostringstream text;
  text << "level " << position.level << " and scale " << std::setprecision(19) << position.scale;
  return text.str();
}

}  // namespace

size_t bytes_written(const std::function<void(std::ostream&)>& write) {
  ByteCounter counter;
  std::ostream stream(&counter);
  write(stream);
  return counter.count();
}

void read_bytes(std::istream& stream, std::span<std::byte> bytes) {
  if (stream.rdbuf()->sgetn(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)) != std::ssize(bytes))
    throw std::runtime_error("the file ends early");
}

size_t packed_bytes(size_t count, uint64_t modulus) { return (count * residue_width(modulus) + 7) / 8; }

void write_residues(std::ostream& stream, std::span<const uint64_t> residues, uint64_t modulus) {
  const unsigned width = residue_width(modulus);
  const std::span<uint64_t> words = words_for(residues.size(), modulus);
  size_t bit = 0;
  uint64_t word = 0;
  for (const uint64_t residue : residues) {
    if (residue >= modulus) throw std::logic_error("the library left a residue unreduced");
    const unsigned filled = bit % kBitsInWord;
    words[bit / kBitsInWord] = word |= residue << filled;
    // Two shifts, since one by a whole word is undefined.
    if (filled + width >= kBitsInWord) word = residue >> 1U >> (kBitsInWord - 1 - filled);
    bit += width;
  }
  words[bit / kBitsInWord] = word;
  stream.write(reinterpret_cast<const char*>(words.data()),
               static_cast<std::streamsize>(packed_bytes(residues.size(), modulus)));
}

void read_residues(std::istream& stream, std::span<uint64_t> residues, uint64_t modulus) {
  const unsigned width = residue_width(modulus);
  const std::span<uint64_t> words = words_for(residues.size(), modulus);
  read_bytes(stream, std::as_writable_bytes(words).first(packed_bytes(residues.size(), modulus)));
  const uint64_t mask = ~uint64_t{0} >> (kBitsInWord - width);
  size_t bit = 0;
  for (uint64_t& residue : residues) {
    const __uint128_t pair =
        static_cast<__uint128_t>(words[bit / kBitsInWord + 1]) << kBitsInWord | words[bit / kBitsInWord];
    residue = static_cast<uint64_t>(pair >> bit % kBitsInWord) & mask;
    if (residue >= modulus) throw std::runtime_error("a residue is not below its modulus");
    bit += width;
  }
}

void write_ternary(std::ostream& stream, std::span<const uint64_t> residues, uint64_t modulus) {
  std::vector<uint64_t> raised;
  raised.reserve(residues.size());
  for (const uint64_t residue : residues) raised.push_back((residue + 1) % modulus);
  write_residues(stream, raised, kTernaryValues);
}

std::vector<int8_t> read_ternary(std::istream& stream, size_t count) {
  std::vector<uint64_t> raised(count);
  read_residues(stream, raised, kTernaryValues);
  std::vector<int8_t> coefficients;
  coefficients.reserve(count);
  for (const uint64_t value : raised) coefficients.push_back(static_cast<int8_t>(static_cast<int>(value) - 1));
  return coefficients;
}

std::vector<uint64_t> ternary_residues(std::span<const int8_t> coefficients, uint64_t modulus) {
  std::vector<uint64_t> residues;
  residues.reserve(coefficients.size());
  for (const int8_t value : coefficients)
    residues.push_back((modulus + static_cast<uint64_t>(value + 1) - 1) % modulus);
  return residues;
}

/// The hash is FNV-1a.
Fingerprint::Fingerprint(const Parameters& parameters, std::span<const uint64_t> shape) : hash_(0xcbf29ce484222325) {
  std::vector<uint64_t> numbers = {static_cast<uint64_t>(parameters.scheme), parameters.ring_degree,
                                   parameters.plain_modulus};
  numbers.insert(numbers.end(), shape.begin(), shape.end());
  for (const std::byte byte : std::as_bytes(std::span(numbers)))
    hash_ = (hash_ ^ static_cast<uint64_t>(byte)) * 0x100000001b3;
}

void Fingerprint::check(const std::string& key, std::istream& stream) const {
  require_shape(key, read_key(key, stream, [&] { return read_value<uint64_t>(stream); }) == hash_);
}

void PartCount::write(std::ostream& stream) const {
  write_value(stream, static_cast<uint8_t>(count));
  write_value(stream, static_cast<uint8_t>(is_seeded));
}

PartCount PartCount::read(std::istream& stream) {
  const size_t count = read_value<uint8_t>(stream);
  const size_t seeds = read_value<uint8_t>(stream);
  if (!(count == 2 && seeds <= 1) && !(count == 3 && seeds == 0)) throw std::runtime_error("it has an unknown form");
  return {count, seeds == 1};
}

/// A CKKS scale is stored as a double. Any other is a residue, which may have more bits than a double holds.
void CiphertextForm::write(std::ostream& stream, const Parameters& parameters) const {
  parts.write(stream);
  write_value(stream, static_cast<uint16_t>(position.level));
  if (parameters.scheme == Scheme::Ckks) {
    write_value(stream, static_cast<double>(position.scale));
  } else {
    write_value(stream, static_cast<uint64_t>(position.scale));
  }
}

CiphertextForm CiphertextForm::read(std::istream& stream, const Parameters& parameters) {
  const PartCount parts = PartCount::read(stream);
  const size_t level = read_value<uint16_t>(stream);
  const bool is_ckks = parameters.scheme == Scheme::Ckks;
  const Scalar scale = is_ckks ? Scalar{read_value<double>(stream)} : static_cast<Scalar>(read_value<uint64_t>(stream));
  if (level >= parameters.primes.size()) throw std::runtime_error("it has more primes than the parameters");
  if (!std::isfinite(scale) || scale <= 0 || (!is_ckks && scale >= parameters.plain_modulus))
    throw std::runtime_error("its scale is out of range");
  return {parts, {level, scale}};
}

void require_position(Position found, Position expected, const Parameters& parameters) {
  const Scalar tolerance = parameters.scheme == Scheme::Ckks ? kScaleRounding * expected.scale : 0;
  if (found.level != expected.level || std::abs(found.scale - expected.scale) > tolerance)
    throw std::runtime_error("it is at " + describe(found) + ", but the circuit expects " + describe(expected));
}

}  // namespace t2::runner
