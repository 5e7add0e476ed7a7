// An engine in an older C++ keeps its standard when it uses the C interface.
#include <tenfold/c_api.h>

#include <string>

#ifdef CONSUMER_STANDARD
static_assert(__cplusplus == CONSUMER_STANDARD, "tenfold::c changed the standard");
#endif

int main() {
  const std::string headers = std::to_string(TENFOLD_VERSION_MAJOR) + "." +
                              std::to_string(TENFOLD_VERSION_MINOR) + "." +
                              std::to_string(TENFOLD_VERSION_PATCH);
  return headers == tenfold_version() ? 0 : 1;
}
