#include "lines/histogram/run_edges.h"

#include <bit>
#include <cinttypes>
#include <cmath>
#include <limits>
#include <span>

#include "core/errors.h"
#include "lines/run_tracks.h"
#include "runtime/float_mode.h"

namespace tenfold::exec {
namespace {

// Positions up to this are rounded by one addition in float32.
constexpr std::int64_t kMostFloat32Bins = 1 << 20;

std::int64_t cells_for(std::int64_t bins) { return std::min<std::int64_t>(8 * bins, 4096); }
std::int64_t edge_bytes(std::int64_t bins) { return round_up(8 * (bins + 1), kCacheLine); }

template <class T>
Status check_rising(const char* name, const char* role, std::span<const T> edges) {
  for (std::size_t i = 0; i < edges.size(); ++i) {
    const bool is_nan = std::isnan(edges[i]);
    if (!is_nan && (i == 0 || edges[i - 1] <= edges[i])) continue;
    return fail(StatusCode::kInvalidArgument, name,
                "%s must increase monotonically, but edge %zu %s", role, i,
                is_nan ? "is NaN" : "is less than the one before");
  }
  return {};
}

// The neighbour of a number that is not NaN. It is quicker than nextafter, which sets flags.
template <class T>
T next_to(T value, bool upwards) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;
  if (value == 0) return (upwards ? 1 : -1) * std::numeric_limits<T>::denorm_min();
  return std::bit_cast<T>(std::bit_cast<Bits>(value) + ((value > 0) == upwards ? 1 : -1));
}

// Each edge is rounded into its bin, so that float32 elements compare with it as they did before.
void narrow_edges(std::byte* edges, std::int64_t bins) {
  for (std::int64_t i = 0; i <= bins; ++i) {
    double edge = 0;
    std::memcpy(&edge, edges + 8 * i, sizeof edge);
    auto narrow = static_cast<float>(edge);
    if (i < bins ? narrow < edge : narrow > edge) narrow = next_to(narrow, i < bins);
    std::memcpy(edges + 4 * i, &narrow, sizeof narrow);
  }
}

template <class T>
class SearchChoice {
 public:
  explicit SearchChoice(cpu::BinSearch& search)
      : search_(search), edges_(reinterpret_cast<const T*>(search.edges)) {}

  void choose(bool has_whole_elements, std::byte* cells) {
    if (!spread_over(search_.bins)) return;
    T doubt = 0;
    bool is_exact = true;
    for (std::int64_t i = 1; i <= search_.bins; ++i) {
      const auto number = static_cast<T>(i);
      doubt = std::max(doubt, std::abs(position(edges_[i]) - number));
      if (!is_exact || i == search_.bins) continue;
      const T least = has_whole_elements ? std::ceil(edges_[i]) : edges_[i];
      is_exact = position(least) >= number &&
                 position(has_whole_elements ? least - 1 : next_to(least, false)) < number;
    }
    search_.is_even = doubt < T{0.25};
    search_.doubt = is_exact ? -1 : doubt;
    if (!search_.is_even) fill_cells(reinterpret_cast<Index*>(cells));
  }

 private:
  using Index = std::conditional_t<sizeof(T) == 4, std::int32_t, std::int64_t>;

  // Makes the last edge's position `count`, if it can.
  bool spread_over(std::int64_t count) {
    scale_ = static_cast<T>(count) / (edges_[search_.bins] - edges_[0]);
    search_.scale = std::isnormal(scale_) ? scale_ : 0;
    return search_.scale > 0;
  }
  [[nodiscard]] T position(T element) const { return (element - edges_[0]) * scale_; }

  void fill_cells(Index* cells) {
    const std::int64_t count = cells_for(search_.bins);
    if (!spread_over(count)) return;
    Index bin = 0;
    Index widest = 0;
    for (std::int64_t cell = 0; cell <= count; ++cell) {
      cells[cell] = bin;
      while (bin + 1 < search_.bins &&
             std::nearbyint(position(edges_[bin + 1])) <= static_cast<T>(cell))
        ++bin;
      widest = std::max<Index>(widest, bin - cells[cell]);
    }
    const auto steps = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(widest)));
    if (steps + 1 >= search_.steps) return;
    search_.steps = steps;
    search_.cells = reinterpret_cast<const std::byte*>(cells);
  }

  cpu::BinSearch& search_;
  const T* edges_;
  T scale_ = 0;
};

void write_even_edges(const BinAxis& axis, double* edges) {
  const double step = (axis.high - axis.low) / static_cast<double>(axis.bins);
  const bool rounds = !is_exact(axis.elements) && axis.elements != DType::kFloat64;
  for (std::int64_t i = 0; i <= axis.bins; ++i) {
    const double edge = i < axis.bins ? axis.low + static_cast<double>(i) * step : axis.high;
    edges[i] = rounds ? static_cast<float>(edge) : edge;
  }
}

}  // namespace

std::int64_t BinAxis::workspace_bytes() const {
  return edge_bytes(bins) + edge_bytes(cells_for(bins));
}

Status prepare_search(const char* name, const char* role, const cpu::Kernels& isa,
                      const BinAxis& axis, const std::byte* edges, std::byte* memory,
                      cpu::BinSearch& search) {
  const runtime::DefaultFloatMode mode;
  const auto count = static_cast<std::size_t>(axis.bins + 1);
  const auto read_as = [&](DType dtype) {
    Transfer(isa, axis.edges, dtype)
        .read(edges, one_row({axis.bins + 1, axis.edge_stride}), memory);
  };
  auto* const reals = reinterpret_cast<double*>(memory);
  search = {.working = DType::kFloat64,
            .bins = axis.bins,
            .edges = memory,
            .scale = 0,
            .is_even = false,
            .doubt = 0,
            .cells = nullptr,
            .steps = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(axis.bins - 1)))};
  axis.has_edges ? read_as(DType::kFloat64) : write_even_edges(axis, reals);
  TENFOLD_RETURN_IF_ERROR(check_rising<double>(name, role, {reals, count}));

  const bool would_round =
      is_wide_integer(axis.elements) && std::max(-reals[0], reals[axis.bins]) >= 0x1p53;
  if (would_round && axis.has_edges && axis.edges.dtype == axis.elements) {
    read_as(search.working = axis.elements);
    if (search.working == DType::kInt64)
      return check_rising<std::int64_t>(name, role,
                                        {reinterpret_cast<std::int64_t*>(memory), count});
    return check_rising<std::uint64_t>(name, role,
                                       {reinterpret_cast<std::uint64_t*>(memory), count});
  }
  std::byte* const cells = memory + edge_bytes(axis.bins);
  if (fits_float32(axis.elements) && axis.bins <= kMostFloat32Bins) {
    search.working = DType::kFloat32;
    narrow_edges(memory, axis.bins);
    SearchChoice<float>(search).choose(is_exact(axis.elements), cells);
  } else {
    SearchChoice<double>(search).choose(is_exact(axis.elements), cells);
  }
  return {};
}

}  // namespace tenfold::exec
