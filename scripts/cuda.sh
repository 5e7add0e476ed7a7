# The CUDA back end: `./dev cuda` checks it without a GPU, and `./dev gpu` with one.

gpu_kit=$root/build/gpu-kit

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

# test_cuda_from_python FOLDER PYTHON
test_cuda_from_python() {
  stage_package "$1"
  PYTHONPATH=build/$1/package "$2" -m pytest -q -rs -o testpaths=tests/cuda
}

check_cuda() {
  # Apart from CUDA these are the options of the release build, so ccache has the rest.
  local common=(-DTENFOLD_PYTHON=ON -DPython_EXECUTABLE="$python" -DTENFOLD_ISAS="$(runnable_isas)")
  configure cuda "${common[@]}" -DTENFOLD_CUDA=ON
  cmake --build build/cuda -j "$jobs" --target tenfold_cuda_tests
  build/cuda/tests/cuda/tenfold_cuda_tests --gtest_brief=1 | sed -n '/Skipped$/!p' | uniq

  configure cuda-emulated "${common[@]}" -DTENFOLD_CUDA=EMULATED
  cmake --build build/cuda-emulated -j "$jobs" --target tenfold_cuda_tests _core
  seq 0 $((jobs - 1)) | xargs -P "$jobs" -I{} env GTEST_TOTAL_SHARDS="$jobs" GTEST_SHARD_INDEX={} \
    build/cuda-emulated/tests/cuda/tenfold_cuda_tests --gtest_brief=1
  TENFOLD_TEST_EMULATOR=$root/build/cuda-emulated/tests/cuda/libtenfold_cuda_emulator.so \
    test_cuda_from_python cuda-emulated "$interop_python"
}

# Copies what a machine without a network may lack. Carry build/gpu-kit there with the sources.
pack_gpu_kit() {
  need_toolchain gtest dlpack
  rm -rf "$gpu_kit" && mkdir -p "$gpu_kit/include"
  cp -r /usr/include/hwy /usr/include/dlpack "$gpu_kit/include"
  cp -r /usr/src/googletest "$gpu_kit"
}

# Installs nothing. Every step runs, so that one visit shows all that is wrong.
check_on_gpu() {
  local interpreter=${PYTHON:-python3} options=() failed=()
  local tests=build/gpu/tests/cuda/tenfold_cuda_tests
  PATH=$PATH:/usr/local/cuda/bin
  for tool in cmake ninja nvcc "$interpreter"; do
    have "$tool" || { say "./dev gpu needs $tool" && return 1; }
  done
  if [[ -d $gpu_kit ]]; then
    options=(-DTENFOLD_HIGHWAY_INCLUDE="$gpu_kit/include" -DTENFOLD_DLPACK_INCLUDE="$gpu_kit/include"
      -DTENFOLD_GOOGLETEST_SOURCE="$gpu_kit/googletest")
  fi
  configure gpu -DTENFOLD_CUDA=ON -DTENFOLD_ISAS="$(one_isa)" -DTENFOLD_PYTHON=ON \
    -DPython_EXECUTABLE="$(command -v "$interpreter")" "${options[@]}"
  cmake --build build/gpu -j "$jobs" --target tenfold_cuda_tests _core
  stage_package gpu
  PYTHONPATH=build/gpu/package "$interpreter" -c '
from tenfold.experimental import cuda
raise SystemExit(0 if cuda.is_available() else "dev: built, but there is no GPU to run on")'

  step() { say "$1 (at $SECONDS s)" && "${@:2}" || failed+=("$1"); }
  step "the C++ tests" "$tests" --gtest_brief=1
  step "the Python tests" test_cuda_from_python gpu "$interpreter"
  step "the board" env PYTHONPATH=build/gpu/package "$interpreter" bench/gpu.py "$@"
  for tool in memcheck racecheck synccheck; do
    step "compute-sanitizer's $tool" compute-sanitizer --tool "$tool" --error-exitcode 1 "$tests" \
      --gtest_brief=1 --gtest_filter='*WorkThatBlocksShare*:*ManyBlocks*:GpuTake.Names*:GpuMultiply.Every*'
  done
  ((${#failed[@]} == 0)) || { say "failed: $(printf '%s; ' "${failed[@]}")" && return 1; }
}
