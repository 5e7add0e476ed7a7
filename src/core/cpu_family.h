// What differs between CPUs with the same instructions. It guides speed, and changes no bits.
#pragma once

namespace tenfold::cpu {

// Zen 3 and Zen 4 follow streams by themselves, and do that worse if software runs far ahead.
// Set once, before any kernel can be found.
[[gnu::visibility("hidden")]] extern bool prefers_near_fetches;

// AMD's cores write slowly past their large L3, and are quickest when they write both ways at once.
// Set likewise.
[[gnu::visibility("hidden")]] extern bool halves_bypass;

}  // namespace tenfold::cpu
