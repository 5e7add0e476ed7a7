// Extremes of short windows along a contiguous line, which need no transposition. Each pass doubles
// or quadruples the stretch of which a key is the least, and two such stretches that overlap make a
// window.
#pragma once

#include "lines/kernels/least_key.h"
#include "lines/window/kernels/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace tenfold::cpu::TENFOLD_ISA {

template <class T>
void double_windows(const FoldOptions& options, const Doubling& given) {
  using P = LeastKey<T>;
  const P policy(options);
  const Doubling job = given;  // stores to the keys cannot alias a copy
  const typename P::D d;
  constexpr std::int64_t kStep = HWY_MAX_BYTES;
  // Calls use(offset) on vectors that cover these bytes, of which the last may overlap.
  const auto cover = [](std::int64_t bytes, const auto& use) TENFOLD_INLINED {
#pragma GCC unroll 2
    for (std::int64_t at = 0; at < bytes - kStep; at += kStep) use(at);
    use(bytes - kStep);
  };

  const std::int64_t first = job.missing * kBytes<T>;
  const std::int64_t end = first + job.present * kBytes<T>;
  std::int64_t bytes = (job.results + job.window - 1) * kBytes<T>;
  for (std::int64_t at = 0; at < first; at += kStep) store(policy.of_nan, job.keys + at);
  cover(end - first, [&](std::int64_t at) TENFOLD_INLINED {
    store(policy.key_at(job.in + at), job.keys + first + at);
  });
  for (std::int64_t at = end; at < bytes + kStep; at += kStep) store(policy.of_nan, job.keys + at);

  // The first pass fetches the output, and the last one the elements that follow.
  std::int64_t span = 1;
  const auto widen = [&]<std::int64_t kTimes>() TENFOLD_INLINED {
    const std::int64_t apart = span * kBytes<T>;
    bytes -= (kTimes - 1) * apart;
#pragma GCC unroll 2
    for (std::int64_t at = 0; at < bytes; at += kStep) {
      if (span == 1) prefetch(job.out, at);
      auto least = load(d, job.keys + at);
      TENFOLD_UNROLL
      for (std::int64_t k = 1; k < kTimes; ++k)
        least = hn::Min(least, load(d, job.keys + at + k * apart));
      store(least, job.keys + at);
    }
    span *= kTimes;
  };
  while (4 * span < job.window) widen.template operator()<4>();
  if (2 * span < job.window) widen.template operator()<2>();
  const std::byte* const others = job.keys + (job.window - span) * kBytes<T>;
  cover(job.results * kBytes<T>, [&](std::int64_t at) TENFOLD_INLINED {
    prefetch(job.in, end - first + at);
    policy.finish({load(d, job.keys + at)}, {load(d, others + at)}, job.out + at);
  });
}

}  // namespace tenfold::cpu::TENFOLD_ISA
HWY_AFTER_NAMESPACE();
