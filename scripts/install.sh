# Installs what ./dev needs, and says so. Root is needed only for a missing Debian package.

root=$PWD
python=$root/.venv/bin/python
peers_python=$root/build/peers/bin/python
interop_python=$root/build/interop/bin/python
export PATH=$root/.venv/bin:$PATH

say() { echo "dev: $*" >&2; }
have() { command -v "$1" > /dev/null; }
have_header() { echo "#include <$1>" | "${CXX:-c++}" -x c++ -E - > /dev/null 2>&1; }

# Prints the Debian package for a dependency, if it is missing.
missing_package() {
  case $1 in
    compiler) have "${CXX:-c++}" || echo g++ ;;
    python)
      python3 -c 'import ensurepip, os, sysconfig
assert os.path.exists(sysconfig.get_path("include") + "/Python.h")' 2> /dev/null ||
        echo python3-dev python3-venv
      ;;
    highway) have_header hwy/base.h || echo libhwy-dev ;;
    gtest) have_header gtest/gtest.h || echo libgtest-dev ;;
    dlpack) have_header dlpack/dlpack.h || echo libdlpack-dev ;;
    benchmark) have_header benchmark/benchmark.h || echo libbenchmark-dev ;;
    eigen) have_header eigen3/Eigen/Core || echo libeigen3-dev ;;
    onednn) have_header oneapi/dnnl/dnnl.h || echo libdnnl-dev ;;
    openmp-for-clang) CXX=clang++ have_header omp.h || echo libomp-dev ;;
    libfuzzer) compgen -G "$(clang++ -print-runtime-dir 2> /dev/null)/*fuzzer*" > /dev/null || echo libclang-rt-dev ;;
    cross) have aarch64-linux-gnu-g++ || echo g++-aarch64-linux-gnu ;;
    qemu) have qemu-aarch64 || echo qemu-user ;;
    *) have "$1" || echo "$1" ;;
  esac
}

# Fails if packages cannot be installed here.
apt_install() {
  local as_root=()
  have apt-get || return 1
  if ((EUID != 0)); then
    have sudo || return 1
    as_root=(sudo)
  fi
  say "installing Debian packages: $*"
  "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "$@" > /dev/null
}

# need_toolchain [FURTHER DEPENDENCIES...]
need_toolchain() {
  local name packages=()
  # ccache is only a convenience: never a reason to ask for a password.
  if ((EUID == 0)) && have apt-get; then set -- ccache "$@"; fi
  for name in compiler python highway "$@"; do
    read -ra more <<< "$(missing_package "$name")"
    packages+=("${more[@]}")
  done
  if ((${#packages[@]} > 0)) && ! apt_install "${packages[@]}"; then
    say "could not install these (Debian's names): ${packages[*]}. Going on, in case CMake finds them."
  fi
  if [[ ! -x $python || ! -e .venv/complete ]]; then
    say "creating .venv"
    python3 -m venv --clear .venv
    touch .venv/complete
  fi
  need_python_packages build
}

need_python_packages() {
  local list=requirements/$1.txt stamp=.venv/installed-$1.txt
  cmp -s "$list" "$stamp" && return
  say "installing into .venv: $(grep -v '^#' "$list" | xargs)"
  "$python" -m pip install --quiet -r "$list"
  cp "$list" "$stamp"
}

conda_tool() { command -v micromamba || command -v mamba || command -v conda; }

# An environment's stamp lists what it was made from, so that a changed list makes it anew.
is_made_from() { [[ -e $1/complete && $(< "$1/complete") == "$2" ]]; }

# conda_environment FOLDER PACKAGES...
conda_environment() {
  is_made_from "$1" "${*:2}" && return
  create_with_conda "$root/$1" "${@:2}"
  echo "${*:2}" > "$1/complete"
}

# create_with_conda ABSOLUTE_FOLDER PACKAGES...
create_with_conda() {
  local tool
  tool=$(conda_tool) || { say "this needs micromamba, mamba or conda" && exit 1; }
  say "installing from conda-forge into $1: ${*:2}"
  rm -rf "${1:?}"
  "$tool" create --yes --quiet --prefix "$1" --override-channels -c conda-forge "${@:2}"
}

torch_packages=(python=3.13 'pytorch-cpu>=2.14')

# torch_environment NAME: build/NAME, with PyTorch and the newest of requirements/NAME.txt.
# Only conda-forge has a small PyTorch without CUDA. The rest is newer on PyPI.
torch_environment() {
  local folder=build/$1 list=requirements/$1.txt base=("${torch_packages[@]}" pip) packages
  packages=$(grep -v '^#' "$list" | xargs)
  is_made_from "$folder" "${base[*]} $packages" && return
  if conda_tool > /dev/null; then
    create_with_conda "$root/$folder" "${base[@]}"
  else
    say "installing into $folder: torch, which is several GB on PyPI"
    python3 -m venv --clear "$folder"
    "$folder/bin/python" -m pip install --quiet torch
  fi
  say "installing into $folder: $packages"
  "$folder/bin/python" -m pip install --quiet --upgrade -r "$list"
  echo "${base[*]} $packages" > "$folder/complete"
}
