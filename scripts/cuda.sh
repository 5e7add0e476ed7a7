# The CUDA back end: `./dev cuda` checks it without a GPU, and `./dev gpu` with one.

gpu_kit=$root/build/gpu-kit
most_carried_bytes=$((64 << 20))

need_nvcc() {
  [[ -x /usr/local/cuda/bin/nvcc ]] && PATH=$PATH:/usr/local/cuda/bin
  have nvcc && return
  conda_environment build/nvcc cuda-version=13.0 cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-static
  PATH=$PATH:$root/build/nvcc/bin
}

need_disassembler() {
  have cuobjdump && have nvdisasm && return
  conda_environment build/disassembler cuda-version=13.0 cuda-cuobjdump cuda-nvdisasm
  PATH=$PATH:$root/build/disassembler/bin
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

# build_kit FOLDER ON|EMULATED, into build/FOLDER/kit. Apart from CUDA these are the options of
# ./dev interop's build, so ccache has the rest.
build_kit() {
  configure "$1" -DTENFOLD_CUDA="$2" -DTENFOLD_PYTHON=ON -DPython_EXECUTABLE="$interop_python" \
    -DTENFOLD_ISAS="$(runnable_isas)"
  cmake --build "build/$1" -j "$jobs" --target tenfold_cuda_tests _core
  "$python" scripts/gpu/kit.py "build/$1" "build/$1/kit"
}

check_cuda() {
  local counts=build/cuda/instructions.txt
  build_kit cuda ON
  check_device_calls
  "$python" scripts/gpu/count_instructions.py build/cuda/python/_core.*.so > "$counts" ||
    { cat "$counts" && return 1; }
  tail -n 1 "$counts"
  "$interop_python" scripts/gpu/visit.py load --kit build/cuda/kit --out build/cuda/results
  build_kit cuda-emulated EMULATED
  "$interop_python" scripts/gpu/visit.py load smoke correctness --patience 10 \
    --kit build/cuda-emulated/kit --out build/cuda-emulated/results
}

carried_files() { git ls-files -z -co --exclude-standard && find build/gpu-kit -type f -print0; }

# All that ./dev gpu runs, for any Linux from glibc 2.28 and any Python from 3.12. The headers are
# for building again there.
pack_gpu_kit() {
  local bytes
  rm -rf "$gpu_kit" && mkdir -p "$gpu_kit/include"
  cp -rp /usr/include/dlpack "$portable/include/hwy" "$gpu_kit/include"
  cp -rp /usr/src/googletest "$gpu_kit"
  portably build gpu-programs -DTENFOLD_CUDA=ON -DTENFOLD_PYTHON=ON \
    -DPython_EXECUTABLE="$portable_python" -DTENFOLD_HIGHWAY_INCLUDE="$portable/highway" \
    -DTENFOLD_DLPACK_INCLUDE="$gpu_kit/include" -DTENFOLD_GOOGLETEST_SOURCE="$gpu_kit/googletest"
  "$python" scripts/gpu/kit.py build/gpu-programs "$gpu_kit"
  bytes=$(carried_files | xargs -0 cat | wc -c)
  say "the sources and build/gpu-kit come to $((bytes >> 20)) MiB"
  ((bytes <= most_carried_bytes)) || { say "that is too much to carry" && return 1; }
}

# On the machine's own Python, which has PyTorch and CuPy.
visit_gpu() {
  PATH=${PATH#"$root/.venv/bin:"}:/usr/local/cuda/bin
  cd "$caller" && exec "${PYTHON:-python3}" "$root/scripts/gpu/visit.py" "$@"
}

# Runs the stages in a copy of what would be carried, with no network. The emulator stands in for the
# GPU, and the CPU's stages get time for having fewer than 16 cores.
rehearse_visit() (
  copy=$(mktemp -d)
  trap 'rm -rf "$copy"' EXIT
  carried_files | tar -c --null -T - | tar -x -m -C "$copy"
  "$portable_python" -m venv "$copy/environment"
  "$copy/environment/bin/python" -m pip install --quiet -r requirements/test.txt
  # offline PYTHON ARGUMENTS...
  offline() {
    PYTHON=$1 unshare --map-root-user --net "$copy/dev" gpu "${@:2}" \
      --out "$root/build/gpu-rehearsal"
  }
  rm -rf build/gpu-rehearsal
  offline "$interop_python" smoke correctness sanitizer --kit "$root/build/cuda-emulated/kit" --patience 10
  offline "$copy/environment/bin/python" load cpu scaling --patience $(((16 + jobs - 1) / jobs))
)
