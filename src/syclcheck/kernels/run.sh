#!/bin/sh
# Compiles the C++ file in this folder and runs it. Exit status: 0 works, 1 fails, 2 not compiled, 77 cannot be shown here.
# RUNTIME is the prefix of the SYCL runtime that showed the defect; set it to try another.
set -eu
cd "$(dirname "$0")"
@SETTINGS@
[ -d "$RUNTIME/lib" ] || { echo "Activate oneAPI $RELEASE, or set RUNTIME to the folder that it is in." >&2; exit 2; }
if [ -f "$RUNTIME/include/sycl/sycl.hpp" ] && ! grep -q -e single_task -e parallel_for "$SOURCE"; then
  # It has no kernel of its own, so the runtime's headers and g++ are enough.
  g++ -std=c++17 -w -I"$RUNTIME/include" -I"$RUNTIME/include/sycl" "$SOURCE" -o reproducer \
    -L"$RUNTIME/lib" -Wl,-rpath-link,"$RUNTIME/lib" -lsycl || exit 2
else
  compiler=$(command -v "$RUNTIME/bin/icpx" || command -v icpx) || { echo "This needs icpx $RELEASE on PATH." >&2; exit 2; }
  prefix=$(dirname "$(dirname "$(realpath "$compiler")")")
  if [ -d "$prefix/conda-meta" ]; then
    set -- @CONDA_FLAGS@
  fi
  "$compiler" -fsycl "$@" "$SOURCE" -o reproducer || exit 2
fi
export LD_LIBRARY_PATH="$RUNTIME/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
if ldd -r reproducer 2>&1 | grep -q -e "not found" -e "undefined symbol: _ZNK\{0,1\}4sycl" ||
  ! ldd reproducer | grep -qF "$RUNTIME/lib/libsycl"; then
  echo "This compiler's program does not load on $RUNTIME. Use icpx $RELEASE, or an earlier one of that year." >&2
  exit 2
fi
exec ./reproducer
