# Installs MXNet and Arm Compute Library under build/, and runs tenfold beside them.
# For ./dev, whose functions it calls, once tenfold is built.

need_mxnet() {
  local folder=$root/build/mxnet packages=(mxnet==1.9.1 numpy==1.23.5)
  [[ -e $folder/installed ]] && return
  # MXNet cannot import a later NumPy, and that one has no wheels for a later Python.
  if python3 -c 'import sys; sys.exit(sys.version_info >= (3, 12))'; then
    python3 -m venv --clear "$folder"
  else
    conda_environment build/mxnet python=3.10 pip
  fi
  say "installing into build/mxnet: ${packages[*]}"
  "$folder/bin/python" -m pip install --quiet "${packages[@]}"
  touch "$folder/installed"
}

# compare_with_mxnet ARGUMENTS...
compare_with_mxnet() {
  need_mxnet
  "$python" "$root/bench/replaced/mxnet_board.py" --mxnet-python "$root/build/mxnet/bin/python" "$@"
}

# With an apt state of its own, this needs no root and adds no architecture to the system.
need_acl() {
  local folder=$root/build/acl package
  [[ -e $folder/complete ]] && return
  have apt-get || { say "this needs Debian's apt-get" && exit 1; }
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64
    -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$folder/apt" -o Dir::State::status=/dev/null
    -o "Dir::Cache=$folder/apt")
  say "unpacking into build/acl: Debian's libarm-compute-dev:arm64"
  rm -rf "$folder"
  mkdir -p "$folder/apt/lists/partial"
  "${apt[@]}" update
  (cd "$folder/apt" && "${apt[@]}" download libarm-compute-dev libarm-compute20)
  for package in "$folder"/apt/*.deb; do dpkg-deb --extract "$package" "$folder"; done
  rm -r "$folder/apt"
  touch "$folder/complete"
}

compare_with_acl() {
  need_acl
  local folder=$root/build/acl
  local libraries=$folder/usr/lib/aarch64-linux-gnu
  # Static, for the reason given in cmake/aarch64-linux-gnu.cmake.
  aarch64-linux-gnu-g++ -std=c++20 -O1 -Wall -Wextra -Wshadow -Wconversion -static -pthread \
    -I "$root/include" -isystem "$folder/usr/include/aarch64-linux-gnu" \
    "$root/bench/replaced/acl_results.cc" "$root/build/arm/src/libtenfold.a" \
    "$libraries"/libarm_compute{,_core}-static.a -o "$folder/acl_results"
  qemu-aarch64 "$folder/acl_results"
  echo bench/replaced/acl_results.cc | tidy {} -- -std=c++20 --target=aarch64-linux-gnu -Iinclude \
    -isystem "$folder/usr/include/aarch64-linux-gnu"
}
