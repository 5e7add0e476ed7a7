// Leaves elements out of a tile, for reductions whose kernels have no gate for that.
#include "pack/entry_points.h"
#include "simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

struct ScreenedRow {
  const std::byte* elements;
  const std::byte* keep;
  std::int64_t count;
  std::int64_t before;  // the number of elements in earlier rows
};

// Rows that follow one another with no gap count as one.
template <class Use>
HWY_INLINE void for_each_row(const Screen& screen, std::int64_t width, const Use& use) {
  const auto [elements, keep, length] = screen;
  const bool is_dense = elements.rows.has_stride(length * width) &&
                        (keep.data == nullptr || keep.rows.has_stride(length));
  const std::int64_t count = is_dense ? elements.rows.count * length : length;
  for (std::int64_t i = 0; i < (is_dense ? 1 : elements.rows.count); ++i) {
    const std::byte* kept = keep.data != nullptr ? keep.data + keep.rows[i] : nullptr;
    use(ScreenedRow{elements.data + elements.rows[i], kept, count, i * length});
  }
}

template <class T>
void select_as(const Screen& screen, const std::byte* filler, std::byte* dense) {
  const auto value = read<T>(filler);
  for_each_row(screen, kBytes<T>, [&](ScreenedRow row) TENFOLD_INLINED {
    std::byte* to = dense + row.before * kBytes<T>;
    if constexpr (sizeof(T) == 16) {
      for (std::int64_t i = 0; i < row.count; ++i)
        std::memmove(to + i * 16, row.keep[i] != std::byte{0} ? row.elements + i * 16 : filler, 16);
    } else {
      for_each_vector<T>(row.count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
        const auto x = load(d, row.elements + i * kBytes<T>);
        store(hn::IfThenElse(load_zero_bytes(d, row.keep + i), hn::Set(d, value), x),
              to + i * kBytes<T>);
      });
    }
  });
}

// The plain loops are left to the compiler's vectoriser.
template <class T, class Real = RealOf<T>>
void mark_as(const Screen& screen, std::byte* dense) {
  for_each_row(screen, kBytes<T>, [&](ScreenedRow row) TENFOLD_INLINED {
    const auto is_number = [&](std::int64_t i) TENFOLD_INLINED {
      const std::byte* at = row.elements + i * kBytes<T>;
      return !__builtin_isunordered(read<Real>(at), read<Real>(at + kBytes<T> - kBytes<Real>));
    };
    std::byte* to = dense + row.before;
    if (row.keep == nullptr) {
      for (std::int64_t i = 0; i < row.count; ++i) to[i] = static_cast<std::byte>(is_number(i));
      return;
    }
    for (std::int64_t i = 0; i < row.count; ++i)
      to[i] = row.keep[i] & (is_number(i) ? std::byte{0xFF} : std::byte{0});
  });
}

}  // namespace

void select(const Screen& screen, std::int64_t width, const std::byte* filler, std::byte* dense) {
  with_width(width, [&]<class T>(T) HWY_ATTR { select_as<T>(screen, filler, dense); });
}

void invert(const Rows& bytes, std::int64_t length, std::byte* dense) {
  for_each_row({bytes, {}, length}, 1, [&](ScreenedRow row) TENFOLD_INLINED {
    for_each_vector<std::uint8_t>(row.count, [&](auto d, std::int64_t i) TENFOLD_INLINED {
      const auto is_zero = hn::Eq(load(d, row.elements + i), hn::Zero(d));
      store(hn::IfThenElseZero(is_zero, hn::Set(d, 1)), dense + row.before + i);
    });
  });
}

void mark_numbers(const Screen& screen, DType dtype, std::byte* dense) {
  with_type(dtype, [&]<class T>(T) HWY_ATTR {
    if constexpr (std::is_floating_point_v<RealOf<T>>) mark_as<T>(screen, dense);
  });
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
