#include "support/values.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace tenfold::test {
namespace {

double general_float(Random& random) {
  return random.with_any_sign((1 + random.fraction()) / (2 << random.between(0, 3)));
}

Number general(DType dtype, Random& random) {
  if (is_integer(dtype)) return Int128{random.bits()};
  return {general_float(random), is_complex(dtype) ? general_float(random) : 0};
}

Number factor(DType dtype, Random& random) {
  if (is_integer(dtype)) return Int128{random.bits() | 1};
  const double size = random.with_any_sign(1 + (random.fraction() - 0.5) / 32);
  if (!is_complex(dtype)) return size;
  const double t = general_float(random);  // a point on the unit circle, without trigonometry
  return {size * (1 - t * t) / (1 + t * t), size * 2 * t / (1 + t * t)};
}

// Any non-zero byte is true. One value or the other is often rare, or `min` and `max` would be
// settled by the first few elements.
Numbers random_bools(std::size_t count, Random& random) {
  const int rarity = std::array{2, 30, 300}[random.between<std::size_t>(0, 2)];
  const bool rare_value = random.one_in(2);
  Numbers numbers(count);
  for (Number& number : numbers) {
    number = random.one_in(rarity) == rare_value ? random.between(1, 255) : 0;
  }
  return numbers;
}

Numbers sparse(DType dtype, std::size_t count, Random& random) {
  const auto bits = static_cast<int>(8 * size_of(dtype));
  const double tiny = is_integer(dtype) ? 0 : ulp_of(dtype, 0);
  const Numbers floats = {tiny, -tiny, 1.5, -2.0, std::nan(""), HUGE_VAL};
  Numbers numbers = random_bools(count, random);
  for (Number& x : numbers) {
    if (is_integer(dtype)) {
      x = Int128{x.integer != 0} << random.between(0, bits - 1);
    } else {
      x = {x.integer != 0 ? random.pick(floats).re : random.with_any_sign(0), -0.0};
      if (is_complex(dtype) && random.one_in(2)) std::swap(x.re, x.im);
    }
  }
  return numbers;
}

Numbers offset(DType dtype, std::size_t count, Random& random) {
  const bool integer = is_integer(dtype);
  const int digits =
      integer ? static_cast<int>(8 * size_of(dtype)) - 3 : -std::ilogb(ulp_of(dtype, 1));
  const int size = random.between(0, digits);
  const double centre = random.with_any_sign(std::ldexp(1 + random.fraction(), size));
  Numbers numbers(count);
  for (Number& x : numbers) {
    x = integer ? Number(static_cast<Int128>(centre) + random.between(0, 7))
                : Number(centre + 4 * general_float(random), general_float(random) - centre);
  }
  if (count > 0 && random.one_in(3)) numbers[0] = 0;
  return numbers;
}

// The exponents span a few binades, a few words or the whole type.
Numbers wide(DType dtype, std::size_t count, Random& random) {
  const int least = std::ilogb(ulp_of(dtype, 0));
  const int most = std::ilogb(ulp_of(dtype, HUGE_VAL) / ulp_of(dtype, 1)) - 1;
  const int span = std::min(most - least, random.pick<int>({4, 25, 60, 200, 2100}));
  const int low = random.between(least, most - span);
  const auto draw = [&] {
    const int exponent = random.between(low, low + span);
    return random.with_any_sign(std::ldexp(1 + random.fraction(), exponent));
  };
  Numbers numbers(count);
  for (Number& x : numbers) x = {draw(), is_complex(dtype) ? draw() : 0};
  const std::size_t apart = random.pick<std::size_t>({1, 3, (count + 1) / 2, count});
  for (std::size_t i = apart; i < count; ++i) {
    const Number& partner = numbers[i - apart];
    if (i / apart % 2 == 1 && partner.re != 0) numbers[i] = {-partner.re, -partner.im};
  }
  return numbers;
}

Numbers with_gaps(DType dtype, Numbers numbers, Random& random) {
  if (is_integer(dtype)) return numbers;
  const int percent = random.pick<int>({1, 10, 50, 97});
  const std::size_t leading = random.one_in(3) ? random.bits() % (numbers.size() + 1) : 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (i >= leading && random.between(1, 100) > percent) continue;
    double& part = is_complex(dtype) && random.one_in(2) ? numbers[i].im : numbers[i].re;
    part = random.with_any_sign(std::nan(""));
  }
  return numbers;
}

Numbers random_numbers(DType dtype, std::size_t count, Values values, Random& random) {
  using enum Values;
  if (dtype == kBool) return random_bools(count, random);
  if (values == kSparse) return sparse(dtype, count, random);
  if (values == kOffset) return offset(dtype, count, random);
  if (values == kWide && !is_integer(dtype)) return wide(dtype, count, random);
  if (values == kGappy || values == kGappyFactors || values == kGappyTied) {
    const Values base = values == kGappyFactors ? kFactors
                        : values == kGappyTied  ? kTied
                        : random.one_in(3)      ? kOffset
                                                : kGeneral;
    return with_gaps(dtype, random_numbers(dtype, count, base, random), random);
  }
  Numbers numbers(count);
  for (Number& number : numbers) {
    if (values == Values::kSmall) {
      number = random.between(0, 3);
    } else {
      number = values == Values::kFactors ? factor(dtype, random) : general(dtype, random);
    }
  }
  if (values == Values::kTied && count > 0 && !random.one_in(3)) {
    const std::size_t levels = random.between<std::size_t>(2, random.one_in(2) ? 5 : 60);
    for (std::size_t i = levels; i < count; ++i) numbers[i] = numbers[random.bits() % levels];
  }
  return numbers;
}

}  // namespace

Tensor random_tensor(const Layout& layout, Values values, Random& random) {
  if (values != Values::kRawBits) {
    const auto count = static_cast<std::size_t>(layout.size());
    return {layout, random_numbers(layout.dtype(), count, values, random)};
  }
  Tensor tensor(layout);
  for (std::byte& byte : tensor.memory()) byte = static_cast<std::byte>(random.bits());
  return tensor;
}

void add_cancelling_pairs(Tensor& in, const Shape& axes, Random& random) {
  const double large = size_of(in.dtype()) == 2 ? 0x1p15 : 0x1p44;
  const Slicing slicing(in.layout(), axes);
  const std::size_t half = slicing.steps.size() / 2;
  for (const std::int64_t start : slicing.starts) {
    for (std::size_t i = 0; i < half; i += random.between<std::size_t>(1, 9)) {
      const double x = random.with_any_sign(large);
      in.set(start + slicing.steps[i], {x, x});
      in.set(start + slicing.steps[i + half], {-x, -x});
    }
  }
}

Tensor every_16_bit_value(DType dtype) {
  Tensor tensor(Layout(dtype, {65536}));
  for (std::size_t code = 0; code < 65536; ++code) {
    store(kUInt16, Int128{code}, &tensor.memory()[2 * code]);
  }
  return tensor;
}

}  // namespace tenfold::test
