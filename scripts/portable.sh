# A compiler whose programs run on any Linux with glibc 2.28 or later. For ./dev, whose functions it calls.

portable=$root/build/manylinux
portable_python=$portable/bin/python

need_portable_toolchain() {
  local platform=linux-64
  [[ $(uname -m) == x86_64 ]] || platform=linux-$(uname -m)
  conda_environment build/manylinux "gxx_$platform=12" "sysroot_$platform=2.28" libhwy=1.4.0 \
    python=3.12 python-build 'nanobind>=2.4' 'numpy>=2'
  # This compiler would write its own folder into the search path of all that it links.
  sed -i 's/%{!static:-rpath [^}]*}//' "$portable"/lib/gcc/*/*/specs
  # Apart from the environment's other headers.
  mkdir -p "$portable/highway" && ln -sfn ../include/hwy "$portable/highway/hwy"
}

# portably COMMAND... Old systems have an old C++ library, so ours is linked in, and hidden. The
# unwinder must stay the system's, with which glibc ends a thread.
portably() {
  local tools=$portable/bin/$(uname -m)-conda-linux-gnu
  CC=$tools-gcc CXX=$tools-g++ CUDAHOSTCXX=$tools-g++ \
    LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL" "$@"
}

# on_oldest_glibc PROGRAM ARGUMENTS...
on_oldest_glibc() {
  local libraries=("$portable"/*-conda-linux-gnu/sysroot/lib64)
  "${libraries[0]}/ld-2.28.so" --library-path "${libraries[0]}:$portable/lib" "$@"
}
