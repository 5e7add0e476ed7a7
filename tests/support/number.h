// Element types and values at run time, so that no test is compiled once per type.
// Like everything in this folder, it shares no arithmetic with the library.
#pragma once

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include "tenfold/dtype.h"

namespace tenfold::test {

using enum DType;

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

// In NumPy's order of promotion.
enum class Kind { kBoolean, kUnsigned, kSigned, kFloating, kComplex };

Kind kind_of(DType dtype);
inline bool is_integer(DType dtype) { return test::kind_of(dtype) < Kind::kFloating; }  // bool too
inline bool is_complex(DType dtype) { return test::kind_of(dtype) == Kind::kComplex; }
// The type of a complex number's parts; any other type itself.
DType real_type(DType dtype);
// The first type that holds both, as in NumPy.
DType promoted(DType a, DType b);

std::vector<DType> types_between(Kind first, Kind last);
inline std::vector<DType> all_types() { return types_between(Kind::kBoolean, Kind::kComplex); }
inline std::vector<DType> real_types() { return types_between(Kind::kBoolean, Kind::kFloating); }
inline std::vector<DType> integer_types() { return types_between(Kind::kUnsigned, Kind::kSigned); }
inline std::vector<DType> float_types() { return types_between(Kind::kFloating, Kind::kFloating); }

// One element of any type. Integer types use `integer`; the others `re` and `im`.
struct Number {
  Number() = default;
  Number(Int128 value) : integer(value), re(static_cast<double>(value)) {}
  Number(int value) : integer(value), re(value) {}
  Number(double real, double imaginary = 0) : re(real), im(imaginary) {}

  Int128 integer = 0;
  double re = 0;
  double im = 0;
};
using Numbers = std::vector<Number>;

// Equal, with the same sign of zero. All NaNs are alike.
bool identical(double a, double b);
bool identical(const Number& a, const Number& b);
std::string describe(const Number& number, DType dtype);

inline bool has_nan(const Number& x) { return std::isnan(x.re) || std::isnan(x.im); }
inline bool is_zero(const Number& x) { return x.re == 0 && x.im == 0; }

// Reduces `value` modulo 2^bits into an integer type's range; bool gives 0 or 1.
Int128 wrap_to(DType dtype, Int128 value);
Int128 lowest(DType integer_type);
Int128 highest(DType integer_type);
// Rounds once to a floating type, or to a complex type's parts, with ties to even.
double round_to(DType dtype, long double value);

// The gap between neighbouring numbers of a floating type, at the size of `value`.
double ulp_of(DType dtype, double value);

Number load(DType dtype, const std::byte* bytes);
// Wraps or rounds. A bool keeps the low byte as it is, so that tests can write 255.
void store(DType dtype, const Number& number, std::byte* bytes);

}  // namespace tenfold::test
