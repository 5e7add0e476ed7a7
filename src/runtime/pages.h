// What the system knows about a page of memory.
#pragma once

namespace tenfold::runtime {

// Whether the page has yet to be touched. The system will then clear it through the cache when it
// is first written. False where it cannot be told.
bool is_fresh_page(const void* address);

}  // namespace tenfold::runtime
