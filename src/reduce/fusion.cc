#include "reduce/fusion.h"

#include <algorithm>

namespace tenfold::ops {
namespace {

// A minimum and a maximum can come from one set of kernels, unless they are fed differently.
void share_range(const cpu::Kernels& isa, Ops listed, std::span<exec::Recipe> recipes,
                 std::span<exec::Outlet> outlets) {
  if (std::ranges::count(listed, Op::kMin) == 0 || std::ranges::count(listed, Op::kMax) == 0)
    return;
  const auto is_end = [&](std::size_t i) { return listed[i] == Op::kMin || listed[i] == Op::kMax; };
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (is_end(i) && (recipes[i].screens_input || recipes[i].has_initial)) return;
  }
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (!is_end(i)) continue;
    const auto end = listed[i] == Op::kMin ? cpu::Reducer::kMinOfRange : cpu::Reducer::kMaxOfRange;
    const auto* range = isa.reduce.find(end, cpu::Gate::kOpen, recipes[i].kernels->traits.input);
    if (range != nullptr) recipes[i].kernels = outlets[i].kernels = range;
  }
}

// In float64, a nansum's states are the first of a nanmean's.
void share_nansum(const cpu::Kernels& isa, Ops listed, std::span<exec::Recipe> recipes) {
  if (std::ranges::count(listed, Op::kNanSum) == 0) return;
  const auto* sum = isa.reduce.find(cpu::Reducer::kSum, cpu::Gate::kNumbers, DType::kFloat64);
  const auto* mean = isa.reduce.find(cpu::Reducer::kMean, cpu::Gate::kNumbers, DType::kFloat64);
  if (std::ranges::count(recipes, mean, &exec::Recipe::kernels) == 0) return;
  for (exec::Recipe& recipe : recipes) {
    if (recipe.kernels == sum && !recipe.has_initial) recipe.kernels = mean;
  }
}

}  // namespace

void fuse_recipes(Ops listed, std::span<exec::Recipe> recipes, std::span<exec::Outlet> outlets) {
  const cpu::Kernels& isa = *recipes[0].isa;
  share_range(isa, listed, recipes, outlets);
  share_nansum(isa, listed, recipes);
}

}  // namespace tenfold::ops
