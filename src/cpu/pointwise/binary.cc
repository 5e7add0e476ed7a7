// Arithmetic on two arrays, element by element.
//
// An operation turns kStep bytes of each operand into kStep bytes of output.
#include <array>

#include "cpu/entry_points.h"
#include "cpu/simd/elements.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

template <class Element, class Lane, class Formula>
struct OnLanes {
  static constexpr std::int64_t kWidth = kBytes<Element>;
  static constexpr std::int64_t kStep = HWY_MAX_BYTES;
  static HWY_INLINE void apply(const std::byte* a, const std::byte* b, std::byte* out) {
    const Full<Lane> d;
    store(Formula::of(d, load(d, a), load(d, b)), out);
  }
};

// A product of 16-bit floats is exact in float32, barring underflow, so it is rounded only once.
template <Half T, class Formula>
struct OnHalves {
  static constexpr std::int64_t kWidth = 2;
  static constexpr std::int64_t kStep = HWY_MAX_BYTES / 2;
  static HWY_INLINE void apply(const std::byte* a, const std::byte* b, std::byte* out) {
    const Full<float> d;
    store_half<T>(Formula::of(d, load_half<T>(d, a), load_half<T>(d, b)), out);
  }
};

struct Sum {
  template <class D, class V>
  static HWY_INLINE V of(D, V a, V b) {
    return hn::Add(a, b);
  }
};

struct Product {
  template <class D, class V>
  static HWY_INLINE V of(D, V a, V b) {
    return hn::Mul(a, b);
  }
};

// Two to a 16-bit lane, as x86 has no 8-bit multiply.
struct ByteProduct {
  template <class D, class V>
  static HWY_INLINE V of(D d, V a, V b) {
    const V low = hn::Set(d, 0xFF);
    return hn::Or(hn::And(hn::Mul(a, b), low), hn::Mul(hn::ShiftRight<8>(a), hn::AndNot(low, b)));
  }
};

struct BothTrue {
  template <class D, class V>
  static HWY_INLINE V of(D d, V a, V b) {
    return hn::Min(hn::Min(a, b), hn::Set(d, 1));
  }
};

// Four products and two sums, each rounded: a fused multiply-add would differ between CPUs.
template <bool kConjugate>
struct ComplexProduct {
  template <class D, class V>
  static HWY_INLINE V of(D d, V a, V b) {
    const V straight = hn::Mul(a, hn::DupEven(b));
    const V crossed = hn::Mul(hn::Reverse2(d, a), hn::DupOdd(b));
    const V negate = kConjugate ? hn::OddEven(hn::SignBit(d), hn::Zero(d))
                                : hn::OddEven(hn::Zero(d), hn::SignBit(d));
    return hn::Add(straight, hn::Xor(crossed, negate));
  }
};

// Reads a row at any position, whether it is really there or one repeated element.
template <class Op>
class RowReader {
 public:
  HWY_INLINE RowReader(const BinaryOperand& operand, std::int64_t row)
      : data_(operand.data + row * operand.pitch), mask_(operand.repeats ? 0 : -1) {
    if (!operand.repeats) return;
    for (std::int64_t at = 0; at < Op::kStep; at += Op::kWidth) {
      std::memcpy(copy_.data() + at, data_, Op::kWidth);
    }
    data_ = copy_.data();
  }

  [[nodiscard]] HWY_INLINE const std::byte* at(std::int64_t offset) const {
    return data_ + (offset & mask_);
  }

  // For a row that is shorter than one step.
  HWY_INLINE void pad(std::int64_t bytes) {
    if (mask_ == 0) return;
    copy_ = {};
    std::memcpy(copy_.data(), data_, static_cast<std::size_t>(bytes));
    data_ = copy_.data();
  }

 private:
  const std::byte* data_;
  std::int64_t mask_;
  std::array<std::byte, Op::kStep> copy_;
};

template <class Op>
void run_binary(const BinaryTile& shared_tile) {
  const BinaryTile tile = shared_tile;  // a copy that stores cannot alias
  const std::int64_t bytes = tile.length * Op::kWidth;
  const std::int64_t last = bytes - Op::kStep;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    RowReader<Op> a(tile.a, row);
    RowReader<Op> b(tile.b, row);
    std::byte* out = tile.out + row * tile.out_pitch;
    std::array<std::byte, Op::kStep> tail;
    if (last < 0) {
      a.pad(bytes);
      b.pad(bytes);
      Op::apply(a.at(0), b.at(0), tail.data());
      std::memcpy(out, tail.data(), static_cast<std::size_t>(bytes));
      continue;
    }
    // The last step overlaps its neighbour, so in place it has to be read before that is written.
    Op::apply(a.at(last), b.at(last), tail.data());
    const std::byte* a_row = a.at(0);
    const std::byte* b_row = b.at(0);
    const std::int64_t a_step = tile.a.repeats ? 0 : Op::kStep;
    const std::int64_t b_step = tile.b.repeats ? 0 : Op::kStep;
#pragma GCC unroll 2
    for (std::int64_t at = 0; at < last; at += Op::kStep, a_row += a_step, b_row += b_step) {
      Op::apply(a_row, b_row, out + at);
    }
    std::memcpy(out + last, tail.data(), Op::kStep);
  }
}

template <class Lane, class Formula, class Element = Lane>
constexpr BinaryKernel kOnLanes = run_binary<OnLanes<Element, Lane, Formula>>;

template <class Real>
BinaryKernel complex_product(bool conjugate) {
  return conjugate ? kOnLanes<Real, ComplexProduct<true>, std::complex<Real>>
                   : kOnLanes<Real, ComplexProduct<false>, std::complex<Real>>;
}

BinaryKernel find_product(DType dtype, bool conjugate) {
  switch (dtype) {
    case DType::kBool: return kOnLanes<std::uint8_t, BothTrue>;
    case DType::kInt8:
    case DType::kUInt8: return kOnLanes<std::uint16_t, ByteProduct, std::uint8_t>;
    case DType::kInt16:
    case DType::kUInt16: return kOnLanes<std::uint16_t, Product>;
    case DType::kInt32:
    case DType::kUInt32: return kOnLanes<std::uint32_t, Product>;
    case DType::kInt64:
    case DType::kUInt64: return kOnLanes<std::uint64_t, Product>;
    case DType::kFloat16: return run_binary<OnHalves<Float16, Product>>;
    case DType::kBFloat16: return run_binary<OnHalves<BFloat16, Product>>;
    case DType::kFloat32: return kOnLanes<float, Product>;
    case DType::kFloat64: return kOnLanes<double, Product>;
    case DType::kComplex64: return complex_product<float>(conjugate);
    case DType::kComplex128: return complex_product<double>(conjugate);
    default: return nullptr;
  }
}

// Only the wide types, in which reductions accumulate into their output.
BinaryKernel find_addition(DType dtype) {
  switch (dtype) {
    case DType::kInt64:
    case DType::kUInt64: return kOnLanes<std::uint64_t, Sum>;
    case DType::kFloat64: return kOnLanes<double, Sum>;
    case DType::kComplex128: return kOnLanes<double, Sum, std::complex<double>>;
    default: return nullptr;
  }
}

}  // namespace

BinaryKernel find_binary(Arithmetic op, DType dtype) {
  if (op == Arithmetic::kAdd) return find_addition(dtype);
  return find_product(dtype, op == Arithmetic::kMultiplyConjugate);
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
