# Builds the Python distributions, and installs them as users do. For ./dev, whose functions it calls.

most_wheel_bytes=8000000
wheel_platform=manylinux_2_28_$(uname -m)
# The stable ABI serves every version from the first of these. The last is the newest there is.
stable_pythons=(python=3.12 'python>=3.14')

building() {
  CMAKE_BUILD_PARALLEL_LEVEL=$jobs CMAKE_ARGS="-DTENFOLD_WERROR=${werror:-OFF}" "$@"
}

logged() { "$@" >> build/wheel.log 2>&1 || { cat build/wheel.log && return 1; }; }

predates_stable_abi() { "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 12))'; }

# The licences of what is compiled into the module, from conda's copies of those packages.
gather_notices() {
  local package unpacked
  for package in libhwy nanobind; do
    [[ ! -d $portable/notices/$package ]] || continue
    unpacked=$("$python" -c 'import json, sys; print(json.load(sys.stdin)["extracted_package_dir"])' \
      < "$portable/conda-meta/$package"-[0-9]*.json)
    mkdir -p "$portable/notices" && cp -r "$unpacked/info/licenses" "$portable/notices/$package"
  done
}

# build_wheel PYTHON [OPTIONS...]. It is built from the sdist, which shows that the sdist is whole.
build_wheel() {
  rm -rf build/unaudited
  logged portably building "$1" -m build --outdir build/unaudited . \
    -C cmake.define.TENFOLD_HIGHWAY_INCLUDE="$portable/highway" \
    -C cmake.define.TENFOLD_NOTICES="$portable/notices" "${@:2}"
  # This fails if the module needs anything newer than the platform has.
  logged auditwheel repair --plat "$wheel_platform" --only-plat -w dist build/unaudited/*.whl
  mv build/unaudited/*.tar.gz dist
}

# build_distributions [--trial]. A trial is quicker: it makes only the stable ABI's wheel,
# with one instruction set, and is not for passing on.
build_distributions() {
  local wheel options=()
  if [[ ${1:-} == --trial ]]; then options=(-C cmake.define.TENFOLD_ISAS="$(one_isa)"); fi
  rm -f dist/tenfold-* build/wheel.log
  gather_notices
  say "building; see build/wheel.log"
  build_wheel "$portable_python" "${options[@]}"
  logged abi3audit --strict dist/tenfold-*-cp312-abi3-"$wheel_platform".whl
  if [[ ${1:-} != --trial ]] && predates_stable_abi; then build_wheel "$python"; fi
  wc -c dist/tenfold-* | sed '$d'
  for wheel in dist/tenfold-*.whl; do
    (($(wc -c < "$wheel") <= most_wheel_bytes)) || { say "$wheel is too large" && return 1; }
  done
}

# in_new_environment CONDA_PACKAGES FUNCTION ARGUMENTS... calls that in a folder outside the
# checkout, with $fresh naming a Python that has only those packages.
in_new_environment() (
  home=$(mktemp -d)
  trap 'rm -rf "$home"' EXIT
  cd "$home"
  unset PYTHONPATH
  export PYTHONNOUSERSITE=1
  read -ra packages <<< "$1"
  create_with_conda "$home/environment" pip "${packages[@]}"
  fresh=$home/environment/bin/python
  "${@:2}"
)

# check_install REQUIREMENTS...
check_install() {
  building "$fresh" -m pip install --quiet --root-user-action=ignore "$@"
  "$fresh" "$root/tests/package/installed.py"
  "$fresh" -m tenfold > demo.txt || { cat demo.txt && return 1; }
  echo "python -m tenfold ran, after: pip install $*"
}

check_on_oldest_systems() {
  check_install "$1" 'numpy==1.26.*'
  ls environment/lib/python3.??/site-packages/tenfold-*.dist-info/licenses/{libhwy,nanobind}/LICENSE > /dev/null
  on_oldest_glibc "$fresh" "$root/tests/package/installed.py"
}

# check_readme REQUIREMENT. Its examples need PyTorch and xarray.
check_readme() {
  in_new_environment "${torch_packages[*]}" check_install_and_readme "$1"
}

check_install_and_readme() {
  check_install "$1" xarray
  "$fresh" "$root/tests/package/readme.py"
}

check_wheels() {
  local stable=("$root"/dist/tenfold-*-abi3-*.whl) own=("$root"/dist/tenfold-*-cp31[01]-*.whl)
  in_new_environment "${stable_pythons[0]}" check_on_oldest_systems "${stable[0]}"
  in_new_environment "${stable_pythons[1]}" check_install "${stable[0]}"
  check_readme "${stable[0]}"
  if [[ -e ${own[0]} ]]; then
    in_new_environment "python=$("$python" -c 'import sysconfig; print(sysconfig.get_python_version())')" \
      check_on_oldest_systems "${own[0]}"
  fi
}

# These compile with the system's own tools. Naming the compiler as CMake does lets ccache serve them.
check_source_installs() {
  export CXX=${CXX:-c++}
  check_readme "$root"/dist/tenfold-*.tar.gz
  check_readme "git+file://$root"
}
