// The version of these headers, for the preprocessor of C or C++.
#pragma once

#define TENFOLD_VERSION_MAJOR 0
#define TENFOLD_VERSION_MINOR 2
#define TENFOLD_VERSION_PATCH 0
