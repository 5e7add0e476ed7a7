#include "index/scatter/run/product.h"

#include <array>

#include "engine/tasks.h"
#include "numerics/scaled_float.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kMostReals = 128;

template <class Number>
void multiply_row(std::span<Number> products, const double* factors, bool complex) {
  if (!complex) {
    for (Number& product : products) product = product * Number(*factors++);
    return;
  }
  for (std::size_t i = 0; i < products.size(); i += 2) {
    const Number re = products[i];
    const Number im = products[i + 1];
    products[i] = re * Number(factors[i]) - im * Number(factors[i + 1]);
    products[i + 1] = im * Number(factors[i]) + re * Number(factors[i + 1]);
  }
}

// Some columns of one slot's row.
template <class Real>
void multiply_piece(const Scatter& scatter, const Sorted& sorted, Range items,
                    const std::byte* values, std::int64_t columns, std::byte* row) {
  using Number = numerics::ScaledFloat<Real>;
  const DType wide = widest_of(scatter.working);
  const std::int64_t reals = scatter.reals(columns);
  std::array<Number, kMostReals> products;
  std::array<double, kMostReals> numbers;
  auto* const bytes = reinterpret_cast<std::byte*>(numbers.data());
  const auto size = static_cast<std::size_t>(reals);

  scatter.isa->pack.convert(scatter.working, row, wide, bytes, columns);
  for (std::size_t i = 0; i < size; ++i) products[i] = Number(numbers[i]);
  const Transfer transfer(*scatter.isa, scatter.values, wide);
  const Positions across = {columns, scatter.nest.columns.stride[kDenseSide]};
  std::array<std::int64_t, kMostReals> offsets;
  for (const Range tile : items.pieces(kMostReals / reals)) {
    sorted.list(scatter.nest.map.dense, tile, offsets.data());
    transfer.read(values, {{tile.count, 0, offsets.data()}, across}, bytes);
    for (std::int64_t i = 0; i < tile.count; ++i)
      multiply_row(std::span(products.data(), size), numbers.data() + i * reals, is_complex(wide));
  }
  for (std::size_t i = 0; i < size; ++i) numbers[i] = products[i].value();
  scatter.isa->pack.convert(wide, bytes, scatter.working, row, columns);
}

enum class Copy : std::uint8_t { kSave, kRestore };

// Between some elements of the target, and the workspace from the offset `at` on.
void copy_piece(const ScatterRun& run, Copy way, std::int64_t origin, const cpu::Grid& where,
                std::int64_t at) {
  const cpu::PackKernels& pack = run.scatter.isa->pack;
  const std::int64_t width = size_of(run.scatter.working);
  std::byte* const saved = aligned(run.data.workspace) + at;
  if (way == Copy::kSave) return pack.gather(run.data.target + origin, where, width, saved);
  pack.scatter(saved, width, run.data.target + origin, where);
}

void copy_whole_target(const ScatterRun& run, Copy way) {
  const plan::ScatterNest& nest = run.nest;
  plan::Nest<1> elements = nest.slots;
  for (const auto& [extent, stride] : nest.outer) elements.push({extent, {stride[kTableSide]}});
  elements.push({nest.columns.extent, {nest.columns.stride[kTableSide]}});
  elements.follow_memory_of(0);
  const std::int64_t width = size_of(run.scatter.working);
  run_pieces_while_true(run.writer, elements.size(), width, plan::kMaxListed, [&](Range piece) {
    std::array<std::int64_t, plan::kMaxListed> listed;
    const auto [origin, at] = stretch_of(elements, 0, piece.first, piece.count, listed.data());
    copy_piece(run, way, origin, one_row(at), piece.first * width);
    return true;
  });
}

void copy_chosen_slices(const ScatterRun& run, Copy way) {
  const plan::ScatterNest& nest = run.nest;
  const Positions columns = {nest.columns.extent, nest.columns.stride[kTableSide]};
  const std::int64_t row_bytes = columns.count * size_of(run.scatter.working);
  const std::int64_t slabs = nest.outer.size();
  const plan::Cut pieces = plan::cut(nest.map.count, plan::kMaxListed);
  // One thread restores, as a slice that was chosen twice is written twice.
  run_tasks(run.writer, nest.parallel && way == Copy::kSave, pieces.count, [&](std::int64_t task) {
    std::array<std::int64_t, plan::kMaxListed> places;
    const Range own = pieces[task];
    std::int64_t count = own.count;
    if (run.reader.resolve(own, places.data()) != Resolved::kAll)
      count = std::remove(places.data(), places.data() + count, cpu::kMissing) - places.data();
    plan::Cursor<2> slab(nest.outer, 0);
    for (std::int64_t number = 0; number < slabs && count > 0; ++number, slab.advance()) {
      copy_piece(run, way, slab.offset(kTableSide), {{count, 0, places.data()}, columns},
                 (number * nest.map.count + own.first) * row_bytes);
    }
  });
}

}  // namespace

void save_target(const ScatterRun& run) {
  (run.nest.saves_chosen ? copy_chosen_slices : copy_whole_target)(run, Copy::kSave);
}

bool start_again_sorted(const ScatterRun& run) {
  (run.nest.saves_chosen ? copy_chosen_slices : copy_whole_target)(run, Copy::kRestore);
  Scatter sorted = run.scatter;
  plan::sort_instead(sorted.nest);
  ScatterData from_lowest = run.data;
  from_lowest.target += sorted.nest.sort.lowest;
  return run_scatter(sorted, from_lowest, run.writer);
}

void multiply_without_limits(const Scatter& scatter, const Sorted& sorted, Range items,
                             const std::byte* values, std::int64_t columns, std::byte* rows) {
  const auto multiply =
      real_of(scatter.working) == DType::kFloat32 ? multiply_piece<float> : multiply_piece<double>;
  const std::int64_t width = size_of(scatter.working);
  const std::int64_t stride = scatter.nest.columns.stride[kDenseSide];
  const std::int64_t most = kMostReals / scatter.reals(1);
  for (std::int64_t first = items.first; first < items.end(); rows += columns * width) {
    const Range own = {first, sorted.after(sorted.slot(first), first) - first};
    for (const auto [column, count] : Range{0, columns}.pieces(most))
      multiply(scatter, sorted, own, values + column * stride, count, rows + column * width);
    first = own.end();
  }
}

}  // namespace tenfold::exec
