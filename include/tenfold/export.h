// Marks the symbols that a shared build exports. Everything else is hidden.
#pragma once

#ifndef TENFOLD_SHARED
#define TENFOLD_API
#elif defined(__cplusplus) && __cplusplus >= 201103L
// GCC 12 does not mix the two kinds of attribute on a class.
#define TENFOLD_API [[gnu::visibility("default")]]
#else
#define TENFOLD_API __attribute__((visibility("default")))
#endif
