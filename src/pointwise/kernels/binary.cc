// Arithmetic on two arrays, element by element.
//
// An operation turns kStep bytes of each operand into kStep bytes of output.
#include <algorithm>
#include <array>
#include <utility>

#include "pointwise/kernels/kernels.h"
#include "pointwise/kernels/turn.h"
#include "simd/formulas.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {
namespace {

// 16-bit floats are worked in float32, which has over twice their precision, so rounding to it
// first changes no result.
template <class T, Formula kFormula, std::size_t kMostBytes = HWY_MAX_BYTES>
struct Operation {
  using Part = Stored<RealOf<T>>;
  using D = hn::CappedTag<std::conditional_t<Half<T>, float, Part>, kMostBytes / sizeof(Part)>;
  using Short = Operation<T, kFormula, kLeastShortRowBytes>;
  static constexpr std::int64_t kWidth = kBytes<T>;
  static constexpr std::int64_t kStep = kLanes<D> * kBytes<Part>;
  static HWY_INLINE void apply(const std::byte* a, const std::byte* b, std::byte* out) {
    store_as<Part>(compute<kFormula, T>(D(), load_as<Part>(D(), a), load_as<Part>(D(), b)), out);
  }
};

// Reads a row at any position, whether it is really there or one repeated element.
template <class Op, std::int64_t kReadBytes = Op::kStep>
class RowReader {
 public:
  HWY_INLINE RowReader(const BinaryOperand& operand, std::int64_t row)
      : data_(operand.data + row * operand.pitch), mask_(operand.repeats ? 0 : -1) {
    if (!operand.repeats) return;
    for (std::int64_t at = 0; at < kReadBytes; at += Op::kWidth) {
      std::memcpy(copy_.data() + at, data_, Op::kWidth);
    }
    data_ = copy_.data();
  }

  [[nodiscard]] HWY_INLINE const std::byte* at(std::int64_t offset) const {
    return data_ + moved(offset);
  }
  [[nodiscard]] HWY_INLINE std::int64_t moved(std::int64_t offset) const { return offset & mask_; }

  [[nodiscard]] HWY_INLINE bool repeats() const { return mask_ == 0; }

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
  std::array<std::byte, kReadBytes> copy_;
};

// Where a loop over lines is in one operand, and how it moves. A repeated element never moves.
struct LineCursor {
  const std::byte* at;
  std::int64_t step;
  std::int64_t half;  // to the same place in the second half of the row
};

// Writes so many lines in each half of a row, which may bypass the cache.
template <class Op>
HWY_NOINLINE void write_lines(LineCursor a, LineCursor b, std::byte* out, std::int64_t step,
                              std::int64_t half, std::int64_t lines, std::int64_t ahead,
                              bool bypasses_cache) {
  const std::int64_t a_ahead = a.step == 0 ? 0 : ahead;
  const std::int64_t b_ahead = b.step == 0 ? 0 : ahead;
  const auto write_line = [&](const std::byte* x, const std::byte* y,
                              std::byte* to) TENFOLD_INLINED {
    const hn::FixedTag<std::uint32_t, Op::kStep / 4> d;
    prefetch(x, a_ahead);
    prefetch(y, b_ahead);
    TENFOLD_UNROLL
    for (std::int64_t i = 0; i < kCacheLine; i += Op::kStep) {
      std::array<std::byte, Op::kStep> result;
      Op::apply(x + i, y + i, result.data());
      bypasses_cache ? stream(d, result.data(), to + i) : store(load(d, result.data()), to + i);
    }
  };
  for (; lines > 0; --lines, a.at += a.step, b.at += b.step, out += step) {
    write_line(a.at, b.at, out);
    write_line(a.at + a.half, b.at + b.half, out + half);
  }
}

template <class Op>
void run_binary(const BinaryTile& shared_tile);

// One core draws more from memory by reading two places at once.
template <class Op>
// NOLINTNEXTLINE(misc-no-recursion): the ends are too short to come back
HWY_NOINLINE void run_long_rows(const BinaryTile tile) {
  constexpr std::int64_t kLinesAhead = HWY_MAX_BYTES == 64 ? 32 : 16;
  constexpr std::int64_t kPage = 4096;
  const bool bypasses_cache = tile.traffic == Traffic::kPastCache;
  const std::int64_t bytes = tile.length * Op::kWidth;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const RowReader<Op, kCacheLine> a(tile.a, row);
    const RowReader<Op, kCacheLine> b(tile.b, row);
    std::byte* out = tile.out + row * tile.out_pitch;
    // A load waits for an earlier store to the same place in another page. Arrays that were
    // allocated in turn often lie so, unless they are walked backwards.
    const auto trails = [&](const auto& in) TENFOLD_INLINED {
      const auto lead =
          reinterpret_cast<std::uintptr_t>(out) - reinterpret_cast<std::uintptr_t>(in.at(0));
      return !in.repeats() && (lead - 1) % kPage < 4 * kCacheLine;
    };
    const std::int64_t step = trails(a) || trails(b) ? -kCacheLine : kCacheLine;
    const auto head =
        static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(out) % kCacheLine);
    const std::int64_t lines = (bytes - head) / kCacheLine / 2;
    const std::int64_t half = lines * kCacheLine;
    const auto write = [&](std::int64_t first, std::int64_t count,
                           std::int64_t ahead) TENFOLD_INLINED {
      const std::int64_t at = (step > 0 ? head : head + half + step) + first * step;
      write_lines<Op>({a.at(at), a.moved(step), a.moved(half)},
                      {b.at(at), b.moved(step), b.moved(half)}, out + at, step, half, count, ahead,
                      bypasses_cache);
    };
    const std::int64_t last_lines = std::min(lines, kLinesAhead);
    write(0, lines - last_lines, kLinesAhead * step);
    // Near its end, each half looks to the same half of the row that most likely follows.
    write(lines - last_lines, last_lines, kLinesAhead * step + bytes - lines * step);

    const std::int64_t rest = head + 2 * half;
    for (const auto& [first, end] : {std::pair(std::int64_t{0}, head), std::pair(rest, bytes)}) {
      if (first == end) continue;
      run_binary<Op>({{a.at(first), 0, a.repeats()},
                      {b.at(first), 0, b.repeats()},
                      out + first,
                      0,
                      1,
                      (end - first) / Op::kWidth});
    }
  }
  if (bypasses_cache) finish_streaming();
}

// One step's worth of copies of an element.
template <class Op>
HWY_INLINE void repeat(const std::byte* element, std::byte* copies) {
  if constexpr (Op::kWidth == Op::kStep) {
    std::memcpy(copies, element, Op::kStep);
  } else {
    using Bits = hwy::UnsignedFromSize<Op::kWidth>;
    store(hn::Set(hn::FixedTag<Bits, Op::kStep / Op::kWidth>(), read<Bits>(element)), copies);
  }
}

// The last step of a row overlaps its neighbour, so in place it has to be read first.
template <class Op>
HWY_NOINLINE void run_short_rows(const BinaryTile tile) {
  constexpr std::int64_t kAhead = 1024;
  const std::int64_t last = tile.length * Op::kWidth - Op::kStep;
  const auto run = [&](auto a_repeats, auto b_repeats) TENFOLD_INLINED {
    const std::byte* a = tile.a.data;
    const std::byte* b = tile.b.data;
    std::byte* out = tile.out;
    for (std::int64_t left = tile.rows; left > 0; --left) {
      std::array<std::byte, Op::kStep> copies;
      std::array<std::byte, Op::kStep> tail;
      if (a_repeats || b_repeats) repeat<Op>(a_repeats ? a : b, copies.data());
      const auto apply = [&](std::int64_t at, std::byte* to) TENFOLD_INLINED {
        Op::apply(a_repeats ? copies.data() : a + at, b_repeats ? copies.data() : b + at, to);
      };
      prefetch(a_repeats ? b : a, kAhead);
      apply(last, tail.data());
      for (std::int64_t at = 0; at < last; at += Op::kStep) apply(at, out + at);
      std::memcpy(out + last, tail.data(), Op::kStep);
      a += tile.a.pitch;
      b += tile.b.pitch;
      out += tile.out_pitch;
    }
  };
  if (tile.a.repeats) return run(std::true_type(), std::false_type());
  tile.b.repeats ? run(std::false_type(), std::true_type())
                 : run(std::false_type(), std::false_type());
}

template <class Op>
// NOLINTNEXTLINE(misc-no-recursion): see run_long_rows
void run_binary(const BinaryTile& shared_tile) {
  const BinaryTile tile = shared_tile;  // a copy that stores cannot alias
  const std::int64_t bytes = tile.length * Op::kWidth;
  if (bytes >= kLeastShortRowBytes && bytes < kMostShortRowBytes &&
      !(tile.a.repeats && tile.b.repeats))
    return run_short_rows<typename Op::Short>(tile);
  if constexpr (Op::kStep >= 16) {
    const auto grid =
        reinterpret_cast<std::uintptr_t>(tile.out) | static_cast<std::uintptr_t>(tile.out_pitch);
    if (tile.traffic != Traffic::kCached && bytes >= 4 * kCacheLine && grid % Op::kWidth == 0) {
      return run_long_rows<Op>(tile);
    }
  }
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
    // The first and last steps overlap their neighbours, so in place they have to be read before
    // those are written. The stores between them do not straddle lines.
    std::array<std::byte, Op::kStep> head;
    Op::apply(a.at(0), b.at(0), head.data());
    Op::apply(a.at(last), b.at(last), tail.data());
    const auto past = static_cast<std::int64_t>(reinterpret_cast<std::uintptr_t>(out) % Op::kStep);
    const std::int64_t first = Op::kStep - round_down(past, Op::kWidth);
    const std::byte* a_row = a.at(first);
    const std::byte* b_row = b.at(first);
    const std::int64_t a_step = tile.a.repeats ? 0 : Op::kStep;
    const std::int64_t b_step = tile.b.repeats ? 0 : Op::kStep;
#pragma GCC unroll 2
    for (std::int64_t at = first; at < last; at += Op::kStep, a_row += a_step, b_row += b_step) {
      Op::apply(a_row, b_row, out + at);
    }
    std::memcpy(out, head.data(), Op::kStep);
    std::memcpy(out + last, tail.data(), Op::kStep);
  }
}

template <class T>
BinaryKernel find_for(Arithmetic op) {
  if (op == Arithmetic::kAdd) return run_binary<Operation<T, Formula::kAdd>>;
  if (op == Arithmetic::kMultiply) return run_binary<Operation<T, Formula::kMultiply>>;
  if constexpr (!std::is_same_v<T, bool>) {
    if (op == Arithmetic::kSubtract) return run_binary<Operation<T, Formula::kSubtract>>;
  }
  if constexpr (!std::is_integral_v<T>) {
    if (op == Arithmetic::kDivide) return run_binary<Operation<T, Formula::kDivide>>;
    return run_binary<Operation<T, Complex<T> ? Formula::kMultiplyConjugate : Formula::kMultiply>>;
  }
  return nullptr;
}

BinaryKernel find_binary(Arithmetic op, DType dtype) {
  return with_type(dtype, [op]<class T>(T) HWY_ATTR { return find_for<Signless<T>>(op); });
}

BinaryKernel find_copier(std::int64_t width) {
  BinaryKernel kernel = nullptr;
  with_width(width, [&]<class T>(T) HWY_ATTR {
    using Word = std::conditional_t<sizeof(T) == 16, std::complex<double>, T>;
    kernel = run_binary<Operation<Word, Formula::kSecond>>;
  });
  return kernel;
}

void turn(const TurnedTile& tile, std::int64_t width) {
  with_width(width, [&]<class T>(T) HWY_ATTR {
    if constexpr (sizeof(T) <= 8) turn_tile<T>(tile);
  });
}

}  // namespace

extern constinit const PointwiseKernels kPointwiseKernels = {find_binary, find_copier, turn};

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
