# The CUDA back end: `./dev cuda` checks it without a GPU, and `./dev gpu` with one.

gpu_kit=$root/build/gpu-kit
cuda_pytest=(-m pytest -q -rs -o testpaths=tests/cuda)

need_nvcc() {
  [[ -x /usr/local/cuda/bin/nvcc ]] && PATH=$PATH:/usr/local/cuda/bin
  have nvcc && return
  conda_environment build/nvcc cuda-version=13.0 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-static
  PATH=$PATH:$root/build/nvcc/bin
}

# stage_package FOLDER: the Python sources beside that build's extension, in build/FOLDER/package.
stage_package() {
  local package=build/$1/package/tenfold
  rm -rf "$package" && mkdir -p "$package"
  cp -r python/tenfold/. "$package"
  rm -f "$package"/_core.*.so
  cp "build/$1"/python/_core.*.so "$package"
}

# With relaxed constexpr, nvcc silently turns a call to a host-only builtin into one through a null
# pointer, which only unoptimised code still shows.
check_device_calls() {
  local source ptx=build/cuda/unoptimised.ptx
  for source in src/cuda/kernels/*.cu; do
    nvcc -std=c++20 --expt-relaxed-constexpr -G -ptx -Isrc -Iinclude "$source" -o "$ptx"
    if grep -q callprototype "$ptx"; then say "$source calls host code: see $ptx" && return 1; fi
  done
}

check_cuda() {
  # Apart from CUDA these are the options of ./dev interop's build, so ccache has the rest.
  local common=(-DTENFOLD_PYTHON=ON -DPython_EXECUTABLE="$interop_python" -DTENFOLD_ISAS="$(runnable_isas)")
  configure cuda "${common[@]}" -DTENFOLD_CUDA=ON
  cmake --build build/cuda -j "$jobs" --target tenfold_cuda_tests
  check_device_calls
  build/cuda/tests/cuda/tenfold_cuda_tests --gtest_brief=1 | sed -n '/Skipped$/!p' | uniq

  configure cuda-emulated "${common[@]}" -DTENFOLD_CUDA=EMULATED
  cmake --build build/cuda-emulated -j "$jobs" --target tenfold_cuda_tests _core
  seq 0 $((jobs - 1)) | xargs -P "$jobs" -I{} env GTEST_TOTAL_SHARDS="$jobs" GTEST_SHARD_INDEX={} \
    build/cuda-emulated/tests/cuda/tenfold_cuda_tests --gtest_brief=1
  stage_package cuda-emulated
  TENFOLD_TEST_EMULATOR=$root/build/cuda-emulated/tests/cuda/libtenfold_cuda_emulator.so \
    PYTHONPATH=build/cuda-emulated/package "$interop_python" "${cuda_pytest[@]}"
}

# Copies what a machine without a network may lack. Carry build/gpu-kit there with the sources.
pack_gpu_kit() {
  need_toolchain gtest dlpack
  rm -rf "$gpu_kit" && mkdir -p "$gpu_kit/include"
  cp -r /usr/include/hwy /usr/include/dlpack "$gpu_kit/include"
  cp -r /usr/src/googletest "$gpu_kit"
}

# Installs nothing. Every step runs, for a limited time, so that one visit shows all that is wrong.
check_on_gpu() {
  local interpreter options=() missing=() failed=() tests=build/gpu/tests/cuda/tenfold_cuda_tests
  interpreter=${PYTHON:-$(PATH=${PATH#"$root/.venv/bin:"} command -v python3)}
  PATH=$PATH:/usr/local/cuda/bin
  for tool in cmake ninja nvcc "$interpreter"; do have "$tool" || missing+=("$tool"); done
  for package in cupy nanobind pytest torch; do
    "$interpreter" -c "import $package" 2> /dev/null || missing+=("$package")
  done
  if [[ -d $gpu_kit ]]; then
    options=(-DTENFOLD_HIGHWAY_INCLUDE="$gpu_kit/include" -DTENFOLD_DLPACK_INCLUDE="$gpu_kit/include"
      -DTENFOLD_GOOGLETEST_SOURCE="$gpu_kit/googletest")
  else
    for header in hwy/highway.h dlpack/dlpack.h gtest/gtest.h; do
      have_header "$header" || missing+=("$header (see ./dev gpu-kit)")
    done
  fi
  if ((${#missing[@]} > 0)); then
    say "./dev gpu, with PYTHON=$interpreter, lacks: ${missing[*]}" && return 1
  fi
  configure gpu -DTENFOLD_CUDA=ON -DTENFOLD_ISAS="$(one_isa)" -DTENFOLD_PYTHON=ON \
    -DPython_EXECUTABLE="$(command -v "$interpreter")" "${options[@]}"
  cmake --build build/gpu -j "$jobs" --target tenfold_cuda_tests _core
  stage_package gpu
  export PYTHONPATH=build/gpu/package${PYTHONPATH:+:$PYTHONPATH}
  "$interpreter" -c '
from tenfold.experimental import cuda
raise SystemExit(0 if cuda.is_available() else "dev: built, but there is no GPU to run on")'

  # step NAME SECONDS COMMAND...
  step() { say "$1 (at $SECONDS s)" && timeout "${@:2}" || failed+=("$1 (status $?)"); }
  # sanitize TOOL SECONDS FILTER
  sanitize() {
    step "$1" "$2" compute-sanitizer --tool "$1" --error-exitcode 1 "$tests" --gtest_brief=1 \
      --gtest_filter="$3"
  }
  step "the C++ tests" 100 "$tests" --gtest_brief=1
  step "the Python tests" 60 "$interpreter" "${cuda_pytest[@]}"
  step "the board" 180 "$interpreter" bench/gpu.py "$@"
  sanitize memcheck 80 'GpuTake.*:GpuMultiply.*:GpuReduce.*/int8:GpuReduce.*/float32'
  sanitize racecheck 40 'GpuReduce.WorkThatBlocksShare/float32'
  sanitize synccheck 20 'GpuReduce.WorkThatBlocksShare/float32'
  ((${#failed[@]} == 0)) || { say "failed: $(printf '%s; ' "${failed[@]}")" && return 1; }
}
