#include "fuzz/wild_arguments.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

#include "support/number.h"

namespace tenfold::test {
namespace {

constexpr std::int64_t kMostElements = 4096;
constexpr std::int64_t kMostBytes = 1 << 20;

std::int64_t width_of(const tenfold_view& view) {
  if (view.dtype == TENFOLD_OPAQUE) return view.element_bytes;
  return view.dtype > 0 && view.dtype < TENFOLD_OPAQUE ? size_of(DType(view.dtype - 1)) : 1;
}

int rank_of(const tenfold_view& view) { return std::clamp<int>(view.rank, 0, TENFOLD_MAX_RANK); }

}  // namespace

WildArguments::WildArguments(Choices& choices) : choices_(choices) {
  theme_.resize(choices.one_in(32) ? std::size_t{TENFOLD_MAX_RANK}
                                   : choices.pick<std::size_t>({0, 1, 2, 3, 4}));
  const bool huge = choices.one_in(3);
  for (std::int64_t& extent : theme_) {
    extent = theme_.size() > 4 ? choices.between(1, 2) : choices.pick<int>({1, 2, 3, 5, 17, 70, 0});
    if (huge && choices.one_in(2)) extent = std::max<std::int64_t>(extreme(), 1);
  }
}

std::int64_t WildArguments::extreme() {
  const std::uint64_t power = std::uint64_t{1} << choices_.between(0, 63);
  const std::uint64_t near = power + static_cast<std::uint64_t>(choices_.between(-1, 1));
  return static_cast<std::int64_t>(choices_.one_in(8) ? 0 - near : near);
}

std::int64_t WildArguments::number(int low, int high) {
  return choices_.one_in(32) ? extreme() : choices_.between(low, high);
}

double WildArguments::real() {
  using Limits = std::numeric_limits<double>;
  return choices_.pick<double>({1, 0.25, 3, 0, -1, 1e30, Limits::max(), Limits::denorm_min(),
                                Limits::infinity(), Limits::quiet_NaN()});
}

tenfold_scalar WildArguments::scalar() {
  if (!choices_.one_in(4)) return {};
  tenfold_scalar scalar = {code(TENFOLD_SCALAR_INT, TENFOLD_SCALAR_COMPLEX), {}};
  if (scalar.kind >= TENFOLD_SCALAR_REAL) {
    scalar.value.as_complex[0] = real();
    scalar.value.as_complex[1] = scalar.kind == TENFOLD_SCALAR_COMPLEX ? real() : 0;
  } else {
    scalar.value.as_int = choices_.one_in(2) ? extreme() : 1;
  }
  return scalar;
}

std::vector<std::int64_t> WildArguments::axes() {
  std::vector<std::int64_t> axes;
  for (std::int64_t axis = 0; axis < std::ssize(theme_); ++axis) {
    if (choices_.one_in(2)) axes.push_back(choices_.one_in(16) ? number(-4, 4) : axis);
  }
  return axes;
}

tenfold_view* WildArguments::array(tenfold_dtype dtype) {
  tenfold_view& view = views_.emplace_back();
  view.dtype = dtype;
  const int kind = views_.size() == 1 ? 0 : choices_.between(0, 3);
  for (const std::int64_t extent : theme_) {
    if (kind == 2 && choices_.one_in(2)) continue;
    const bool other = kind == 1 || kind == 3;
    view.shape[view.rank++] = other && choices_.one_in(3) ? (kind == 1 ? 1 : number(0, 4)) : extent;
  }
  disturb(view);
  return &view;
}

void WildArguments::disturb(tenfold_view& view) {
  if (choices_.one_in(2)) {
    view.strided = 1;
    const bool repeats = choices_.one_in(2);
    auto step = static_cast<std::uint64_t>(width_of(view));
    for (int i = 0, rank = rank_of(view), first = choices_.byte(); i < rank; ++i) {
      const int axis = (first + i) % rank;
      const bool still = repeats && (view.shape[axis] > 100 || choices_.one_in(4));
      const auto stride = static_cast<std::int64_t>(choices_.one_in(4) ? 0 - step : step);
      view.strides[axis] = choices_.one_in(16) ? extreme() : (still ? 0 : stride);
      if (!still) step *= static_cast<std::uint64_t>(view.shape[axis]);
      if (choices_.one_in(8)) ++step;
    }
    view.byte_swapped = flag();
  }
  if (!choices_.one_in(24)) return;
  switch (choices_.between(0, 4)) {
    case 0: view.rank = code(-1, 33); break;
    case 1: view.dtype = code(0, 17); break;
    case 2: view.device_type = code(0, 3); break;
    case 3: view.shape[0] = extreme(); break;
    default: view.dtype = TENFOLD_OPAQUE, view.element_bytes = number(0, 40);
  }
}

bool WildArguments::give_memory() {
  for (tenfold_view& view : views_) {
    const std::span shape(view.shape, static_cast<std::size_t>(rank_of(view)));
    if (std::ranges::count(shape, 0) > 0) continue;
    const std::int64_t width = width_of(view);
    Int128 elements = 1;
    Int128 low = 0;
    Int128 high = width;
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      const Int128 stride = view.strided != 0 ? view.strides[axis] : elements * width;
      elements *= shape[axis];
      if (elements < 0 || elements > kMostElements) return false;
      (stride < 0 ? low : high) += stride * (shape[axis] - 1);
    }
    if (width < 0 || high - low > kMostBytes) return false;

    const Guard guard = choices_.one_in(2) ? Guard::kStart : Guard::kEnd;
    const auto bytes = buffers_.emplace_back(static_cast<std::size_t>(high - low), guard).bytes();
    // Mostly zeros, which are valid as indices and offsets.
    std::memset(bytes.data(), choices_.one_in(8) ? choices_.byte() : 0, bytes.size());
    for (int left = choices_.between(0, 3); left > 0 && !bytes.empty(); --left) {
      bytes[static_cast<std::size_t>(choices_.byte() * width) % bytes.size()] =
          static_cast<std::byte>(number(0, 4));
    }
    view.data = bytes.data() - static_cast<std::int64_t>(low);
  }
  return true;
}

}  // namespace tenfold::test
