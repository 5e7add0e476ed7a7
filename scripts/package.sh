# Checks the library as its users get it. For ./dev, whose functions it calls.

strict=(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Werror)

# test_project SOURCE FOLDER CMAKE_OPTIONS...
test_project() {
  cmake -S "$1" -B "build/$2" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release "${@:3}"
  cmake --build "build/$2" -j "$jobs"
  run_cpp_tests "$2" --progress
}

# Each header by itself. None needs exceptions or RTTI to compile.
check_headers() {
  local include=$1/include compiler c_headers
  mapfile -t c_headers < <(find "$include" -name 'c_*.h' -o -path '*/tenfold/c/*.h')
  for compiler in g++ clang++; do
    find "$include" -name '*.h' -print0 |
      xargs -0 -P "$jobs" -I{} "$compiler" -std=c++20 "${strict[@]}" -fno-exceptions -fno-rtti \
        -fopenmp -fsyntax-only -I "$include" -include {} -x c++ /dev/null
  done
  for compiler in gcc clang; do
    printf '%s\0' "${c_headers[@]}" |
      xargs -0 -P "$jobs" -I{} "$compiler" -std=c99 "${strict[@]}" -fsyntax-only -I "$include" \
        -include stddef.h -include {} -x c /dev/null
  done
}

# Every name in an exported symbol is one that the headers mention, and every C function is there.
check_symbols() {
  local exported declared private
  exported=$(nm -DC --defined-only --without-symbol-versions "$1/lib/libtenfold.so" |
    grep -v ' A TENFOLD_' | cut -d' ' -f3-)
  declared=$(find "$1/include" -name '*.h' -exec cat {} +)
  private=$(grep -vE '^((typeinfo|typeinfo name|vtable) for )?tenfold(::|_)' <<< "$exported" || true)
  private+=$(grep -E 'Accumulator::State::|tenfold::[a-z_]+::' <<< "${exported//experimental::cuda::/}" || true)
  private+=$(comm -23 <(sed 's/[(<[].*//; s/.* for //' <<< "$exported" | grep -oE '\w+' | sort -u) \
    <(grep -oE '\w+' <<< "$declared" | sort -u))
  [[ -z $private ]] || { say "exported, but not public: $private" && return 1; }
  local functions missing
  functions=$(tr '\n' ' ' <<< "$declared" | grep -oE 'TENFOLD_C_API [^;({]*\btenfold_\w+\(' |
    grep -oE 'tenfold_\w+\($' | tr -d '(' | sort -u)
  grep -qx tenfold_run <<< "$functions" || { say "found no C declarations" && return 1; }
  missing=$(comm -23 - <(sort -u <<< "$exported") <<< "$functions")
  [[ -z $missing ]] || { say "declared, but not exported: $missing" && return 1; }
}

# check_installed KIND BUILD_FOLDER C_COMPILER CXX_COMPILER
check_installed() {
  local kind=$1 prefix=$PWD/build/package/$1-prefix example
  rm -rf "$prefix" && mkdir -p build/package
  # Moved, so that no absolute path can hide in it.
  cmake --install "$2" --prefix "$prefix-before" > /dev/null
  mv "$prefix-before" "$prefix"

  for example in examples/c examples/cpp tests/package tests/docs; do
    CC=$3 CXX=$4 CFLAGS="${strict[*]}" CXXFLAGS="${strict[*]}" \
      test_project "$example" "package/$kind-${example//\//-}" -DCMAKE_PREFIX_PATH="$prefix"
  done

  local flags program=build/package/$kind-pkg-config
  read -ra flags <<< "$(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs tenfold)"
  "$3" -std=c99 examples/c/*.c -o "$program" "${flags[@]}" -lm -Wl,-rpath,"$prefix/lib"
  "$program" > /dev/null
}

check_package() {
  local options=(-DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_DISABLE_FIND_PACKAGE_GTest=ON --no-warn-unused-cli)
  # These two folders are as deep as the other builds, so that ccache serves them all.
  # This has every instruction set, also those that this CPU lacks.
  build shared -DBUILD_SHARED_LIBS=ON -DBUILD_TESTING=OFF "${options[@]}"
  check_installed shared build/shared clang clang++
  check_headers build/package/shared-prefix
  check_symbols build/package/shared-prefix

  test_project tests/package static -DTENFOLD_SOURCE="$PWD" -DTENFOLD_INSTALL=ON \
    -DTENFOLD_ISAS="$(one_isa)" -DTENFOLD_WERROR="${werror:-OFF}" "${options[@]}"
  check_installed static build/static gcc g++
}
