// What a build without CUDA has in place of run.cc, devices.cc and the kernels.
#include "core/errors.h"
#include "cuda/run.h"

namespace tenfold::cuda {

Status check_available(const char* name) {
  return fail(StatusCode::kUnsupported, name, "%s",
              "this build of tenfold has no CUDA back end; configure it with -DTENFOLD_CUDA=ON, "
              "or give pip -C cmake.define.TENFOLD_CUDA=ON");
}

Status run(Call& call) { return check_available(call.name); }

Status on_device(const char* name, int /*device*/, void (* /*work*/)(void*), void* /*argument*/) {
  return check_available(name);
}

}  // namespace tenfold::cuda
