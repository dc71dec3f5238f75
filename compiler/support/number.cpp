#include "compiler/support/number.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

namespace t2 {

static_assert(std::numeric_limits<long double>::digits >= 64, "ranges and noise need an extended long double");

long double approximate(const Number& number) {
  if (const double* real = std::get_if<double>(&number)) return *real;
  const Integer& value = integer_of(number);
  if (value.fits_slong_p()) return static_cast<long double>(value.get_si());
  const size_t dropped = mpz_sizeinbase(value.get_mpz_t(), 2) - 64;
  const Integer top = abs(value) >> dropped;
  return sgn(value) * std::ldexp(static_cast<long double>(top.get_ui()), static_cast<int>(dropped));
}

std::string to_text(const Number& number) {
  const double* real = std::get_if<double>(&number);
  return real != nullptr ? fmt::format("{}", *real) : integer_of(number).get_str();
}

Number operator+(const Number& a, const Number& b) {
  if (const double* real = std::get_if<double>(&a)) return *real + std::get<double>(b);
  return Integer(integer_of(a) + integer_of(b));
}

Number operator*(const Number& a, const Number& b) {
  if (const double* real = std::get_if<double>(&a)) return *real * std::get<double>(b);
  return Integer(integer_of(a) * integer_of(b));
}

Number operator-(const Number& a) {
  if (const double* real = std::get_if<double>(&a)) return -*real;
  return Integer(-integer_of(a));
}

Integer power_of_two(uint32_t exponent) { return Integer(1) << exponent; }

Integer residue(const Integer& value, const Integer& modulus) {
  Integer result;
  mpz_mod(result.get_mpz_t(), value.get_mpz_t(), modulus.get_mpz_t());
  return result;
}

Integer centred(const Integer& value, const Integer& modulus) {
  Integer result = residue(value, modulus);
  if (2 * result > modulus) result -= modulus;
  return result;
}

Integer low_bits(const Integer& value, uint32_t width) {
  Integer result;
  mpz_fdiv_r_2exp(result.get_mpz_t(), value.get_mpz_t(), width);
  return result;
}

}  // namespace t2
