#include "support/values.h"

#include <array>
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

Numbers random_numbers(DType dtype, std::size_t count, Values values, Random& random) {
  if (dtype == kBool) return random_bools(count, random);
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

Tensor every_16_bit_value(DType dtype) {
  Tensor tensor(Layout(dtype, {65536}));
  for (std::size_t code = 0; code < 65536; ++code) {
    store(kUInt16, Int128{code}, &tensor.memory()[2 * code]);
  }
  return tensor;
}

}  // namespace tenfold::test
