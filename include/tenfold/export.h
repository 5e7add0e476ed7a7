// Marks the symbols that a shared build exports. Everything else is hidden.
#pragma once

#ifdef TENFOLD_SHARED
#define TENFOLD_API __attribute__((visibility("default")))
#else
#define TENFOLD_API
#endif
