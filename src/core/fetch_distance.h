// How far ahead the kernels fetch, where that differs between CPUs with the same instructions.
#pragma once

namespace tenfold::cpu {

// Zen 3 and Zen 4 follow streams by themselves, and do that worse if software runs far ahead.
// Set once, before any kernel can be found.
[[gnu::visibility("hidden")]] extern bool prefers_near_fetches;

}  // namespace tenfold::cpu
