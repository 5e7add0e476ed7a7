// The steps that write the norms, and those of their gradients.
#pragma once

#include "lines/normalize/kernels/moments.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA::norms {

// Further numbers, for a gradient.
inline constexpr std::size_t kMeanGradient = 4;
inline constexpr std::size_t kMeanProduct = 5;

template <class T, Norm kNorm, class Base = NormalStep<T>, class V = typename Base::V>
struct Standardized : Base {
  using D = typename Base::D;

  HWY_INLINE Standardized(const NormalLines& lines, auto own)
      : scale(own.of(D(), lines.numbers[kScale].data())),
        centre(own.of(D(), lines.numbers[kCentre].data())),
        rest(own.of(D(), lines.numbers[kRest].data())),
        factor(own.of(D(), lines.numbers[kFactor].data())) {}

  [[nodiscard]] HWY_INLINE V scaled(V x) const { return hn::Mul(x, scale); }

  [[nodiscard]] HWY_INLINE V standardized(auto spot) const {
    V x = scaled(spot.template in<T>(D()));
    if constexpr (kNorm != Norm::kRms) x = hn::Sub(x, centre);
    if constexpr (kNorm == Norm::kNoted) x = hn::Add(x, spot.template other<T>(D()));
    if constexpr (kNorm != Norm::kRms) x = hn::Sub(x, rest);
    return hn::Mul(x, factor);
  }

  [[nodiscard]] HWY_INLINE V read(auto spot) const {
    const V weighed = hn::Mul(standardized(spot), spot.weight(D()));
    return kNorm == Norm::kRms ? weighed : hn::Add(weighed, spot.bias(D()));
  }
  static HWY_INLINE V result(V found) { return found; }

  V scale, centre, rest, factor;
};

// With the standardized element z, and h for its gradient times its weight, the gradient of a norm
// is (h - mean of h - z mean of h z) * factor. rms_norm lacks the first mean.
template <class T, class Base = NormalStep<T>, class V = typename Base::V>
struct Gradient : Base {
  using D = typename Base::D;
  static constexpr std::size_t kSums = 2;

  HWY_INLINE Gradient(const NormalLines& lines, auto own)
      : forward(lines, own),
        mean_gradient(own.of(D(), lines.numbers[kMeanGradient].data())),
        mean_product(own.of(D(), lines.numbers[kMeanProduct].data())) {}

  [[nodiscard]] HWY_INLINE std::array<V, 2> read(auto spot) const {
    return {forward.standardized(spot), hn::Mul(spot.template other<T>(D()), spot.weight(D()))};
  }
  [[nodiscard]] HWY_INLINE std::array<V, 2> add(std::array<V, 2> terms, std::array<V, 2> found,
                                                auto /*spot*/) const {
    const auto [z, h] = found;
    return {hn::Add(terms[0], h), hn::Add(terms[1], hn::Mul(h, z))};
  }
  [[nodiscard]] HWY_INLINE V result(std::array<V, 2> found) const {
    const auto [z, h] = found;
    const V free = hn::Sub(hn::Sub(h, mean_gradient), hn::Mul(z, mean_product));
    return forward.scaled(hn::Mul(free, forward.factor));
  }

  Standardized<T, Norm::kLayer> forward;
  V mean_gradient;
  V mean_product;
};

template <class Lane>
bool take_means(const LineTotals& totals, NormalLines& lines, bool /*may_repeat*/) {
  const Full<double> d;
  for_each_vector_of_lines(lines, [&](std::int64_t line, const auto& load_lines) TENFOLD_INLINED {
    const auto count = hn::Set(d, lines.length);
    set_number<Lane>(lines, kMeanGradient, line,
                     lines.centres ? hn::Div(load_lines(totals[0]), count) : hn::Zero(d));
    set_number<Lane>(lines, kMeanProduct, line, hn::Div(load_lines(totals[1]), count));
  });
  return false;
}

template <class T, class Base = NormalStep<T>, class V = typename Base::V>
struct Products : Base {
  HWY_INLINE Products(const NormalLines& lines, auto own) : forward(lines, own) {}
  [[nodiscard]] HWY_INLINE V read(auto spot) const {
    return hn::Mul(forward.standardized(spot), spot.template other<T>(typename Base::D()));
  }
  static HWY_INLINE V result(V found) { return found; }

  Standardized<T, Norm::kLayer> forward;
};

// Either way, each total meets the lines in their order.
template <class T, bool kAcross>
void add_lines(const NormalBlock& given, const NormalLines& lines) {
  const NormalBlock block = given;
  const std::int64_t count = lines.count;
  if constexpr (kAcross) {
    auto* const totals = reinterpret_cast<double*>(block.out.data);
    for (std::int64_t line = 0; line < count; ++line) {
      const Spot<true> spot(block, line);
      for (std::int64_t i = 0; i < block.length; ++i)
        totals[i] += hn::GetLane(spot.at(i).in<T>(Single<T>()));
    }
  } else {
    for_each_vector<double>(block.length, [&](auto d, std::int64_t i) TENFOLD_INLINED {
      auto total = load(d, block.out.data + 8 * i);
      for (std::int64_t line = 0; line < count; ++line)
        total =
            hn::Add(total, load_as<T>(d, block.in.data + line * block.in.pitch + i * kBytes<T>));
      store(total, block.out.data + 8 * i);
    });
  }
}

template <class T, bool kAcross, Norm kNorm>
constexpr NormalProgram program() {
  return {{moments_stage<T, kNorm, kAcross>()}, 1, map_lines<Standardized<T, kNorm>, kAcross>};
}

template <class T, bool kAcross>
constexpr NormalProgram gradient_program() {
  return {.stages = {moments_stage<T, Norm::kLayer, kAcross>(),
                     stage_of<Gradient<T>, kAcross>(take_means<T>)},
          .count = 2,
          .write = map_lines<Gradient<T>, kAcross>,
          .write_products = map_lines<Products<T>, kAcross>,
          .add_lines = add_lines<T, kAcross>};
}

}  // namespace tenfold::cpu::TENFOLD_ISA::norms
HWY_AFTER_NAMESPACE();
