# Builds the Python distributions, and installs them as users do. For ./dev, whose functions it calls.

most_wheel_bytes=8000000

# With the flags of the other builds, so that ccache serves them all.
building() {
  CXX=${CXX:-c++} CMAKE_BUILD_PARALLEL_LEVEL=$jobs CMAKE_ARGS="-DTENFOLD_WERROR=${werror:-OFF}" "$@"
}

# The wheel is built from the sdist, which shows that the sdist is whole.
build_distributions() {
  rm -f dist/tenfold-*
  building "$python" -m build --outdir dist . > build/wheel.log 2>&1 ||
    { cat build/wheel.log && return 1; }
  wc -c dist/tenfold-* | sed '$d'
  (($(wc -c < dist/tenfold-*.whl) <= most_wheel_bytes)) || { say "the wheel is too large" && return 1; }
}

# check_install REQUIREMENTS..., in a new environment outside the checkout.
check_install() (
  home=$(mktemp -d)
  trap 'rm -rf "$home"' EXIT
  cd "$home"
  unset PYTHONPATH
  "$python" -m venv --without-pip environment
  building "$python" -m pip --python environment/bin/python install --quiet "$@"
  environment/bin/python "$root/tests/package/installed.py"
  environment/bin/python -m tenfold > demo.txt || { cat demo.txt && return 1; }
  echo "python -m tenfold ran, after: pip install $*"
)

check_wheel() {
  check_install "$root"/dist/tenfold-*.whl 'numpy>=2'
  if "$python" -c 'import sys; sys.exit(sys.version_info >= (3, 13))'; then
    check_install "$root"/dist/tenfold-*.whl 'numpy==1.26.*'
  else
    say "NumPy 1.26 has no wheels for this Python, so it is not checked"
  fi
}

check_source_installs() {
  check_install "$root"/dist/tenfold-*.tar.gz
  check_install "git+file://$root"
}
