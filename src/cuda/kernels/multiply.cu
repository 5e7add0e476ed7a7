// multiply, with the CPU's bits.
#include "cuda/kernels/elements.h"
#include "cuda/kernels/packs.h"

namespace tenfold::cuda {
namespace {

template <class T>
TENFOLD_DEVICE T product_of(T a, T b, const MultiplyTiling& tiling) {
  if constexpr (kIsComplex<T>) {
    return a * T{b.re, tiling.conjugate ? -b.im : b.im};
  } else if constexpr (std::is_floating_point_v<T>) {
    return a * b;
  } else if constexpr (std::is_integral_v<T>) {
    if (sizeof(T) == 1 && tiling.dtype[MultiplyTiling::kOut] == DType::kBool)
      return a != 0 && b != 0;
    return static_cast<T>(1U * a * b);  // which would otherwise be a product of ints
  } else {
    return narrowed<T>(widened(a) * widened(b));
  }
}

TENFOLD_DEVICE double load_real(const std::byte* address, DType dtype) {
  switch (dtype) {
    case DType::kFloat16: return widened(load<Float16>(address));
    case DType::kBFloat16: return widened(load<BFloat16>(address));
    case DType::kFloat32: return load<float>(address);
    case DType::kFloat64: return load<double>(address);
    case DType::kUInt64: return static_cast<double>(load<std::uint64_t>(address));
    default: return static_cast<double>(load_integer(address, dtype));
  }
}

// `dtype` promotes to T, so only 64-bit integers are rounded.
template <class T>
TENFOLD_DEVICE T load_as(const std::byte* address, DType dtype) {
  if constexpr (kIsComplex<T>) {
    using Part = decltype(T::re);
    const DType real = real_of(dtype);
    return {load_as<Part>(address, real),
            is_complex(dtype) ? load_as<Part>(address + size_of(real), real) : 0};
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(load_real(address, dtype));
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(load_integer(address, dtype));
  } else {
    return narrowed<T>(load_as<float>(address, dtype));
  }
}

template <class T, bool kConverts>
struct Multiply {
  using Tiling = MultiplyTiling;
  static constexpr int kWidth = kConverts ? 1 : kWidestAccess / sizeof(T);
  using Packed = Elements<T, kWidth>;

  static TENFOLD_DEVICE Packed load_pack(const std::byte* data, const MultiplyTiling& tiling,
                                         const Pack<3>& pack, std::size_t operand) {
    const std::byte* first = data + pack.offset[operand];
    if constexpr (kConverts) {
      return {{load_as<T>(first, tiling.dtype[operand])}};
    } else {
      const std::int64_t stride = tiling.packs.stride(operand);
      if (Packed::are_one_word(first, stride, pack.count)) return Packed::load_word(first);
      if (stride != 0) return Packed::load_each(first, stride, pack.count);
      const T only = load<T>(first);
      Packed repeated;
      TENFOLD_UNROLLED
      for (int i = 0; i < kWidth; ++i) repeated.at[i] = only;
      return repeated;
    }
  }

  static TENFOLD_DEVICE void run(const Arguments<Tiling>& arguments, const Block& block) {
    const MultiplyTiling& tiling = arguments.tiling;
    block.each([&](int thread) {
      const std::int64_t first = block.index * kMultiplyBatch * kBlockThreads + thread;
      Pack<3> packs[kMultiplyBatch] = {};
      Packed a[kMultiplyBatch] = {};
      Packed b[kMultiplyBatch] = {};
      TENFOLD_UNROLLED
      for (int k = 0; k < kMultiplyBatch; ++k) {
        if (first + k * kBlockThreads >= tiling.packs.size()) continue;
        packs[k] = tiling.packs.at(first + k * kBlockThreads, kWidth);
        a[k] = load_pack(arguments.in, tiling, packs[k], MultiplyTiling::kA);
        b[k] = load_pack(arguments.other, tiling, packs[k], MultiplyTiling::kB);
      }
      TENFOLD_UNROLLED
      for (int k = 0; k < kMultiplyBatch; ++k) {
        TENFOLD_UNROLLED
        for (int i = 0; i < kWidth; ++i) a[k].at[i] = product_of(a[k].at[i], b[k].at[i], tiling);
        a[k].store_to(arguments.out + packs[k].offset[MultiplyTiling::kOut],
                      tiling.packs.stride(MultiplyTiling::kOut), packs[k].count);
      }
    });
  }
};

}  // namespace

Kernel<MultiplyTiling> multiply_kernel(const MultiplyTiling& tiling) {
  return with_element(tiling.dtype[MultiplyTiling::kOut], [&]<class T>(T) {
    return tiling.converts() ? kernel_of<Multiply<T, true>>() : kernel_of<Multiply<T, false>>();
  });
}

}  // namespace tenfold::cuda
