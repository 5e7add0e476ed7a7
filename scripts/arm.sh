# Builds for aarch64 and compares its bits with this CPU's. For ./dev, whose functions it calls.

# build_for_arm TARGETS...
build_for_arm() {
  # These headers are the same for every architecture, unlike the rest of /usr/include.
  local headers=$PWD/build/arm/headers
  mkdir -p "$headers" && ln -sfn -t "$headers" /usr/include/{hwy,dlpack}
  configure arm --toolchain cmake/aarch64-linux-gnu.cmake \
    -DTENFOLD_HIGHWAY_INCLUDE="$headers" -DTENFOLD_DLPACK_INCLUDE="$headers"
  cmake --build build/arm -j "$jobs" --target "$@"
}

# test_on_arm [--all]. The long sweeps of reductions take minutes under emulation, so by default only
# one type's runs, for its guard pages. The corpus holds the others to the bits of this CPU.
test_on_arm() {
  export TENFOLD_TEST_EMULATED=1
  # qemu-user cannot start threads in a forked child.
  if [[ ${1:-} == --all ]]; then
    run_cpp_tests arm -E fork
    return
  fi
  qemu-aarch64 build/arm/tests/tenfold_tests --gtest_brief=1 --gtest_filter='ReduceSweep.*/float32' |
    awk '{ print } /PASSED  ] [1-9]/ { ran = 1 } END { exit !ran }' &
  run_cpp_tests arm -E '^(fork|reduce_.*|same_bits|statistics)$'
  wait $!
}

compare_bits_with_arm() {
  local neon=build/arm/bits.txt own=build/release/bits.txt isas isa
  env -u TENFOLD_ISA qemu-aarch64 build/arm/tests/tenfold_corpus > "$neon" &
  cmake --build build/release -j "$jobs" --target tenfold_corpus
  wait $!
  isas=$("$python" -c 'import tenfold; print(*tenfold.info()["available_isas"])')
  for isa in $isas; do
    TENFOLD_ISA=$isa build/release/tests/tenfold_corpus > "$own"
    diff "$own" "$neon" | head -n 20
    echo "$isa and neon give the same bits in $(wc -l < "$own") cases"
  done
}
