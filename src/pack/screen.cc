// Leaves elements out of a tile, for reductions whose kernels have no gate for that.
#include <complex>

#include "pack/entry_points.h"
#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// Calls use(elements, keep, count, elements before them) on each row, or on all if they are dense.
template <class Use>
HWY_INLINE void for_each_row(const Screen& screen, std::int64_t width, const Use& use) {
  const auto& [elements, keep, length] = screen;
  if (elements.rows.has_stride(length * width) &&
      (keep.data == nullptr || keep.rows.has_stride(length))) {
    return use(elements.data, keep.data, elements.rows.count * length, 0);
  }
  for (std::int64_t i = 0; i < elements.rows.count; ++i) {
    use(elements.data + elements.rows[i], keep.data != nullptr ? keep.data + keep.rows[i] : nullptr,
        length, i * length);
  }
}

template <class T>
void select_as(const Screen& screen, const std::byte* filler, std::byte* dense) {
  const auto value = read<T>(filler);
  for_each_row(screen, kBytes<T>,
               [&](const std::byte* from, const std::byte* keep, std::int64_t count,
                   std::int64_t done) HWY_ATTR {
                 std::byte* to = dense + done * kBytes<T>;
                 for_each_vector<T>(count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
                   const auto x = load(d, from + i * kBytes<T>);
                   store(hn::IfThenElse(load_zero_bytes(d, keep + i), hn::Set(d, value), x),
                         to + i * kBytes<T>);
                 });
               });
}

void select_16_bytes(const Screen& screen, const std::byte* filler, std::byte* dense) {
  for_each_row(screen, 16,
               [&](const std::byte* from, const std::byte* keep, std::int64_t count,
                   std::int64_t done) HWY_ATTR {
                 for (std::int64_t i = 0; i < count; ++i) {
                   std::memmove(dense + (done + i) * 16,
                                keep[i] != std::byte{0} ? from + i * 16 : filler, 16);
                 }
               });
}

// The plain loops are left to the compiler's vectoriser.
template <class Real, std::int64_t kParts>
void mark_as(const Screen& screen, std::byte* dense) {
  constexpr std::int64_t kWidth = kParts * kBytes<Real>;
  for_each_row(
      screen, kWidth,
      [&](const std::byte* from, const std::byte* keep, std::int64_t count, std::int64_t done)
          HWY_ATTR {
            const auto is_number = [from](std::int64_t i) TENFOLD_INLINED {
              return !__builtin_isunordered(read<Real>(from + i * kWidth),
                                            read<Real>(from + (i + 1) * kWidth - kBytes<Real>));
            };
            std::byte* to = dense + done;
            if (keep == nullptr) {
              for (std::int64_t i = 0; i < count; ++i) to[i] = static_cast<std::byte>(is_number(i));
              return;
            }
            for (std::int64_t i = 0; i < count; ++i) {
              to[i] = keep[i] & (is_number(i) ? std::byte{0xFF} : std::byte{0});
            }
          });
}

}  // namespace

void select(const Screen& screen, std::int64_t width, const std::byte* filler, std::byte* dense) {
  switch (width) {
    case 1: return select_as<std::uint8_t>(screen, filler, dense);
    case 2: return select_as<std::uint16_t>(screen, filler, dense);
    case 4: return select_as<std::uint32_t>(screen, filler, dense);
    case 8: return select_as<std::uint64_t>(screen, filler, dense);
    default: return select_16_bytes(screen, filler, dense);
  }
}

void invert(const Rows& bytes, std::int64_t length, std::byte* dense) {
  for_each_row(
      {bytes, {}, length}, 1,
      [&](const std::byte* from, const std::byte*, std::int64_t count, std::int64_t done) HWY_ATTR {
        for_each_vector<std::uint8_t>(count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
          const auto is_zero = hn::Eq(load(d, from + i), hn::Zero(d));
          store(hn::IfThenElseZero(is_zero, hn::Set(d, 1)), dense + done + i);
        });
      });
}

void mark_numbers(const Screen& screen, DType dtype, std::byte* dense) {
  switch (dtype) {
    case DType::kFloat32: return mark_as<float, 1>(screen, dense);
    case DType::kFloat64: return mark_as<double, 1>(screen, dense);
    case DType::kComplex64: return mark_as<float, 2>(screen, dense);
    default: return mark_as<double, 2>(screen, dense);
  }
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
