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
