// The loops that only large arrays reach, or that depend on where an array lies. Most tests call
// the kernels directly, so that small rows will do.
#include <algorithm>
#include <cstring>

#include "engine/dispatch.h"
#include "index/kernels/kernels.h"
#include "pointwise/kernels/kernels.h"
#include "support/harness/harness.h"
#include "support/reduce/dealer.h"
#include "support/values.h"
#include "tenfold/pointwise.h"

namespace tenfold::test {
namespace {

using cpu::Traffic;

std::size_t as_size(std::int64_t n) { return static_cast<std::size_t>(n); }
std::byte* data_of(const Tensor& tensor) { return static_cast<std::byte*>(tensor.view().data); }

class Streaming : public testing::Test {
 protected:
  Guard any_guard() { return random_.one_in(2) ? Guard::kStart : Guard::kEnd; }

  Random random_;
};

// Rows for one binary kernel, with the results that it gives one element at a time.
class BinaryRows {
 public:
  static constexpr std::int64_t kRows = 2;

  BinaryRows(cpu::BinaryKernel kernel, const Layout& layout, int repeated_operand, Random& random)
      : kernel_(kernel),
        length_(layout.shape()[1]),
        width_(layout.element_bytes()),
        a_(operand(layout, repeated_operand == 0, random)),
        b_(operand(layout, repeated_operand == 1, random)),
        expected_(layout) {
    const cpu::BinaryOperand a = rows_of(a_, Guard::kEnd);
    const cpu::BinaryOperand b = rows_of(b_, Guard::kEnd);
    for (std::int64_t at = 0; at < bytes(); at += width_) {
      kernel({{a.data + (a.repeats ? 0 : at), a.pitch, false},
              {b.data + (b.repeats ? 0 : at), b.pitch, false},
              data_of(expected_) + at,
              bytes(),
              kRows,
              1});
    }
  }

  // The output starts `lead` bytes past an operand, modulo 4096, and its rows are `gap` apart.
  [[nodiscard]] bool apart(Traffic traffic, Guard guard, std::size_t lead, std::int64_t gap) const {
    const cpu::BinaryOperand a = rows_of(a_, guard);
    const cpu::BinaryOperand b = rows_of(b_, guard);
    const auto address = reinterpret_cast<std::uintptr_t>(a.repeats ? b.data : a.data);
    const GuardedBuffer buffer(as_size(kRows * bytes() + gap), Guard::kStart,
                               (address + lead) % 4096);
    std::byte* const out = buffer.bytes().data();
    kernel_({a, b, out, bytes() + gap, kRows, length_, traffic});
    return std::count(out + bytes(), out + bytes() + gap, kPoison) == gap && is_right(buffer, gap);
  }

  [[nodiscard]] bool in_place(Guard guard, std::size_t shift) const {
    const GuardedBuffer buffer(as_size(kRows * bytes()), guard, shift);
    std::byte* const out = buffer.bytes().data();
    cpu::BinaryTile tile = {rows_of(a_, guard), rows_of(b_, guard), out, bytes(), kRows, length_};
    cpu::BinaryOperand& replaced = tile.a.repeats ? tile.b : tile.a;
    std::memcpy(out, replaced.data, buffer.bytes().size());
    replaced.data = out;
    kernel_(tile);
    return is_right(buffer, 0);
  }

 private:
  static Source operand(const Layout& layout, bool repeats, Random& random) {
    return Source(random_tensor(repeats ? repeated(layout, 1) : layout, Values::kGeneral, random));
  }
  static cpu::BinaryOperand rows_of(const Source& source, Guard guard) {
    const auto strides = source.layout().strides();
    return {static_cast<const std::byte*>(source.at(guard).data), strides[0], strides[1] == 0};
  }

  [[nodiscard]] std::int64_t bytes() const { return length_ * width_; }
  [[nodiscard]] bool is_right(const GuardedBuffer& buffer, std::int64_t gap) const {
    const std::byte* const out = buffer.bytes().data();
    const std::byte* const expected = data_of(expected_);
    return buffer.margins_untouched() && std::memcmp(out, expected, as_size(bytes())) == 0 &&
           std::memcmp(out + bytes() + gap, expected + bytes(), as_size(bytes())) == 0;
  }

  cpu::BinaryKernel kernel_;
  std::int64_t length_;
  std::int64_t width_;
  Source a_;
  Source b_;
  Tensor expected_;
};

// For every kernel, rows of a length between the two, with no operand repeated and with each.
void each_binary_kernel(std::int64_t least_bytes, std::int64_t most_bytes, Random& random,
                        const std::function<void(const BinaryRows&, std::int64_t width)>& check) {
  using enum cpu::Arithmetic;
  for (const char* isa : available_isas()) {
    const ScopedIsa scope(isa);
    for (const DType dtype : all_types()) {
      for (const auto op : {kAdd, kSubtract, kMultiply, kMultiplyConjugate, kDivide}) {
        const cpu::BinaryKernel kernel = cpu::active_kernels()->pointwise.binary(op, dtype);
        for (int repeats = 0; kernel != nullptr && repeats < 3; ++repeats) {
          if (!random.one_in(sweep_size(1, 4))) continue;
          const std::int64_t width = size_of(dtype);
          const std::int64_t length = random.between(least_bytes, most_bytes) / width;
          const Layout layout(dtype, {BinaryRows::kRows, length});
          SCOPED_TRACE(testing::Message() << isa << ", operation " << static_cast<int>(op) << ", "
                                          << describe(layout) << ", repeating " << repeats);
          check(BinaryRows(kernel, layout, repeats, random), width);
          if (testing::Test::HasFailure()) return;
        }
      }
    }
  }
}

// Leads of 1 to 256 bytes make the loop run backwards. Most below 64 leave wide elements unaligned.
TEST_F(Streaming, ArithmeticAtEveryDistanceFromAnInput) {
  each_binary_kernel(240, 700, random_, [&](const BinaryRows& rows, std::int64_t width) {
    for (std::size_t lead = 0; lead <= 320; lead += lead < 64 ? 1 : 16) {
      for (const Traffic traffic : {Traffic::kFromMemory, Traffic::kPastCache}) {
        const std::int64_t gap = random_.one_in(8) ? 1 : width * random_.between(0, 3);
        ASSERT_TRUE(rows.apart(traffic, any_guard(), lead, gap)) << lead << " and " << gap;
      }
    }
  });
}

TEST_F(Streaming, ArithmeticInPlaceAtEveryOffset) {
  each_binary_kernel(32, 300, random_, [&](const BinaryRows& rows, std::int64_t /*width*/) {
    for (std::size_t shift = 0; shift < 64; ++shift) {
      ASSERT_TRUE(rows.in_place(any_guard(), shift)) << shift;
    }
  });
}

// Outputs of 4 MiB are streamed, and those of 12 MiB bypass the cache if, like these, they were
// written before.
TEST_F(Streaming, ArithmeticOnLargeArrays) {
  constexpr std::int64_t kColumns = 1531;
  const auto dense = [](std::int64_t rows) { return Layout(kUInt64, {rows, kColumns}); };
  const auto numbered = [](const Layout& layout, std::uint64_t step) {
    Tensor tensor(layout);
    auto* const words = static_cast<std::uint64_t*>(tensor.view().data);
    for (std::size_t i = 0, n = tensor.memory().size() / 8; i < n; ++i) words[i] = i * step;
    return tensor;
  };
  const Layout operands[] = {dense(343), dense(1031), repeated(dense(1031), 1),
                             fortran(dense(1031))};
  for (const Layout& layout : std::span(operands).first(as_size(sweep_size(4, 1)))) {
    const std::int64_t rows = layout.shape()[0];
    const auto down = static_cast<std::uint64_t>(layout.strides()[0] / 8);
    const auto across = static_cast<std::uint64_t>(layout.strides()[1] / 8);
    const Tensor a = numbered(dense(rows), 0x9E3779B97F4A7C15);
    const Tensor b = numbered(layout, 3);
    const Tensor expected = a.copy();
    auto* word = static_cast<std::uint64_t*>(expected.view().data);
    for (std::uint64_t i = 0; i < as_size(rows); ++i) {
      for (std::uint64_t j = 0; j < kColumns; ++j) *word++ -= 3 * (i * down + j * across);
    }
    for (const char* isa : available_isas()) {
      const ScopedIsa scope(isa);
      const GuardedBuffer out(a.memory().size());
      const auto plan = plan_pointwise(BinaryOp::kSubtract, a.layout(), layout, a.layout());
      const PointwiseArgs args = {a.view().data, b.view().data, out.bytes().data()};
      ASSERT_TRUE(succeeds(run_plan(plan, args, PoolExecutor(3))));
      EXPECT_TRUE(out.margins_untouched() &&
                  std::memcmp(out.bytes().data(), data_of(expected), out.bytes().size()) == 0)
          << describe(layout) << " on " << isa;
    }
  }
}

TEST_F(Streaming, PackingShortRowsOfOneRepeatedElement) {
  for (const char* isa : available_isas()) {
    const ScopedIsa scope(isa);
    for (const std::int64_t width : {1, 2, 4, 8, 16}) {
      for (std::int64_t length = 2; length * width <= 144; ++length) {
        for (const std::int64_t rows : {17, random_.between(18, 40)}) {
          Layout layout = repeated(Layout::opaque(width, {rows, length}), 1);
          if (random_.one_in(2)) layout = reversed(layout, 0);
          const Tensor in = random_tensor(layout, Values::kRawBits, random_).copy(any_guard());
          const Bytes expected = in.element_bytes();
          const GuardedBuffer out(expected.size(), any_guard());
          cpu::active_kernels()->pack.gather(
              data_of(in), {{rows, layout.strides()[0]}, {length, 0}}, width, out.bytes().data());
          ASSERT_TRUE(out.margins_untouched() &&
                      std::memcmp(out.bytes().data(), expected.data(), expected.size()) == 0)
              << describe(layout) << " on " << isa;
        }
      }
    }
  }
}

// Only chunks and outputs on a grid of 16 bytes really bypass the cache.
TEST_F(Streaming, GathersFromALongAxisAtEveryChunkLength) {
  constexpr std::int64_t kRows = 2;
  constexpr std::int64_t kSlices = 5;
  constexpr std::int64_t kClaimedReach = 1 << 30;
  for (std::int64_t chunk = 1; chunk <= 200; ++chunk) {
    const Tensor table =
        random_tensor(Layout::opaque(chunk, {kRows, kSlices}), Values::kRawBits, random_);
    // Fewer and more than the kernels look ahead.
    const std::int64_t count = random_.one_in(2) ? 3 : 53;
    const Tensor list(Layout(kInt64, {count}));
    auto* const offsets = static_cast<std::int64_t*>(list.view().data);
    const Tensor expected(Layout::opaque(chunk, {kRows, count}));
    for (std::int64_t i = 0; i < kRows * count; ++i) {
      offsets[i % count] = i % count * 4 % kSlices * chunk;
      std::memcpy(data_of(expected) + i * chunk,
                  data_of(table) + i / count * kSlices * chunk + offsets[i % count],
                  as_size(chunk));
    }
    for (const char* isa : available_isas()) {
      const ScopedIsa scope(isa);
      for (const std::size_t shift : {0U, 16U, 32U, 48U, 7U}) {
        for (const bool bypasses_cache : {false, true}) {
          const Tensor in = table.copy(any_guard());
          const GuardedBuffer out(expected.memory().size(), any_guard(), shift);
          cpu::active_kernels()->index.gather(
              {data_of(in), out.bytes().data(), offsets, count, chunk, kRows, kSlices * chunk,
               count * chunk, chunk, false, false, false, bypasses_cache, 0, kClaimedReach});
          ASSERT_TRUE(out.margins_untouched() &&
                      std::memcmp(out.bytes().data(), data_of(expected), out.bytes().size()) == 0)
              << chunk << " bytes, shifted by " << shift << " on " << isa;
        }
      }
    }
  }
}

}  // namespace
}  // namespace tenfold::test
