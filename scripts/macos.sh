# Compiles and links for macOS, with the headers and stubs of its C library that Zig ships. Nothing
# is run. For ./dev, whose functions it calls.

# build_for_macos PROCESSOR
build_for_macos() {
  local tools=$root/build/macos-$1/tools tool
  mkdir -p "$tools/headers" && ln -sfn -t "$tools/headers" /usr/include/{hwy,dlpack}
  for tool in cc c++ ar ranlib; do
    local target="-target $1-macos"
    [[ $tool == c* ]] || target=
    printf '#!/bin/sh\nexec "%s" %s %s "$@"\n' "$root/build/zig/bin/zig" "$tool" "$target" > "$tools/$tool"
    chmod +x "$tools/$tool"
  done
  # Zig would sanitize what is not optimised.
  build "macos-$1" -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR="$1" \
    -DCMAKE_C_COMPILER="$tools/cc" -DCMAKE_CXX_COMPILER="$tools/c++" \
    -DCMAKE_AR="$tools/ar" -DCMAKE_RANLIB="$tools/ranlib" -DCMAKE_INSTALL_NAME_TOOL=/bin/false \
    -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DCMAKE_CXX_FLAGS=-fno-sanitize=undefined \
    -DTENFOLD_HIGHWAY_INCLUDE="$tools/headers" -DTENFOLD_DLPACK_INCLUDE="$tools/headers"
  echo "linked for macOS: build/macos-$1/tests/tenfold_tests"
}

# compile_bindings_for_macos PROCESSOR. With this system's Python headers, so they are not linked.
compile_bindings_for_macos() {
  local folder=build/macos-$1 headers
  mapfile -t headers < <("$python" -c 'import nanobind, numpy, sysconfig
for folder in nanobind.include_dir(), numpy.get_include(), sysconfig.get_path("include"):
    print(f"-isystem{folder}")')
  # NumPy's configuration for Linux names it so.
  echo '#include <machine/endian.h>' > "$folder/tools/headers/endian.h"
  (cd "$folder" && find "$root/python/bindings" -name '*.cc' | xargs -P "$jobs" -I{} tools/c++ \
    -std=c++20 -I"$root/include" -I"$root/python/bindings" -isystem tools/headers "${headers[@]}" -c {})
  echo "compiled for macOS: python/bindings"
}
