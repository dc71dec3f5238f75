// A value in the clear: an exact integer, or a double in the real domain.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <string>
#include <variant>

namespace t2 {

/// What an encrypted value means. Each encoding implements one domain.
enum class Domain : uint8_t { Integer, Real, Word };

using Integer = mpz_class;
using Number = std::variant<Integer, double>;

inline Number number_in(Domain domain, int64_t value) {
  return domain == Domain::Real ? Number(static_cast<double>(value)) : Number(Integer(value));
}
inline const Integer& integer_of(const Number& number) { return std::get<Integer>(number); }

/// Converts to a long double, which is exact for every double and for integers of up to 64 bits.
long double approximate(const Number& number);
inline bool equals(const Number& number, int value) {
  return std::visit([value](const auto& held) { return held == value; }, number);
}
/// Returns a text that reads back as the same value.
std::string to_text(const Number& number);

Number operator+(const Number& a, const Number& b);
Number operator*(const Number& a, const Number& b);
Number operator-(const Number& a);

Integer power_of_two(uint32_t exponent);
/// Returns the residue in 0..modulus-1.
Integer residue(const Integer& value, const Integer& modulus);
/// Returns the residue nearest to zero.
Integer centred(const Integer& value, const Integer& modulus);
/// Returns the low `width` bits, as an unsigned number.
Integer low_bits(const Integer& value, uint32_t width);
inline bool bit_of(const Integer& value, uint32_t position) { return mpz_tstbit(value.get_mpz_t(), position) != 0; }

}  // namespace t2
