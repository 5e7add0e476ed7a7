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

// A nansum's states are the first of a nanmean's.
void share_nansum(const cpu::Kernels& isa, Ops listed, std::span<exec::Recipe> recipes) {
  if (std::ranges::count(listed, Op::kNanSum) == 0) return;
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    const auto* sum = isa.reduce.find(cpu::Reducer::kSum, cpu::Gate::kNumbers, dtype);
    const auto* mean = isa.reduce.find(cpu::Reducer::kMean, cpu::Gate::kNumbers, dtype);
    if (std::ranges::count(recipes, mean, &exec::Recipe::kernels) == 0) continue;
    for (exec::Recipe& recipe : recipes) {
      if (recipe.kernels == sum && !recipe.has_initial) recipe.kernels = mean;
    }
  }
}

// A variance can share its kernels with a sum or a mean.
void share_sum(const cpu::Kernels& isa, cpu::Gate gate, DType in, std::span<exec::Recipe> recipes,
               std::span<exec::Outlet> outlets) {
  const cpu::ReduceKernels* both = isa.reduce.find(cpu::Reducer::kVarAndSum, gate, in);
  if (both == nullptr) return;
  const cpu::ReduceKernels* var = isa.reduce.find(cpu::Reducer::kVar, gate, in);
  const auto runs = [](const cpu::ReduceKernels* kernels) {
    return [=](const exec::Recipe& m) { return m.kernels->row == kernels->row && !m.has_initial; };
  };
  const auto is_var = runs(var);
  const auto is_total = runs(isa.reduce.find(cpu::Reducer::kSum, gate, in));
  const auto is_mean = runs(isa.reduce.find(cpu::Reducer::kMean, gate, in));
  const auto is_sum = [&](const exec::Recipe& m) { return is_total(m) || is_mean(m); };
  if (std::ranges::none_of(recipes, is_var) || std::ranges::none_of(recipes, is_sum)) return;
  for (std::size_t i = 0; i < recipes.size(); ++i) {
    if (is_sum(recipes[i])) outlets[i].first_slot = var->traits.slots;
    if (is_sum(recipes[i]) || is_var(recipes[i])) recipes[i].kernels = both;
  }
}

}  // namespace

void fuse_recipes(Ops listed, DType in, std::span<exec::Recipe> recipes,
                  std::span<exec::Outlet> outlets) {
  const cpu::Kernels& isa = *recipes[0].isa;
  share_range(isa, listed, recipes, outlets);
  share_nansum(isa, listed, recipes);
  for (const cpu::Gate gate : {cpu::Gate::kOpen, cpu::Gate::kNumbers}) {
    share_sum(isa, gate, in, recipes, outlets);
  }
}

}  // namespace tenfold::ops
