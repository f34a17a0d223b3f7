#!/usr/bin/env bash
# Installs the system packages that are missing, if any are.
#   system_packages.sh build PYTHON    to build and run
#   system_packages.sh test            for the browser tests
set -euo pipefail
missing=()

fail() { echo "setdown: $*" >&2; exit 1; }
program() { command -v "$1" >/dev/null || missing+=("$2"); }
library() { [[ $(PATH="$PATH:/sbin:/usr/sbin" ldconfig -p) == *"$1 "* ]] || missing+=("$2"); }

if [[ $1 == build ]]; then
  [[ -n $2 ]] || fail "Python 3.11 or 3.12 is needed: name one with 'make PYTHON=/path/to/python3.12'"
  python=$("$2" -c 'import sys; print("python%d.%d" % sys.version_info[:2])')
  "$2" -c 'import ensurepip' 2>/dev/null || missing+=("$python-venv")
  [[ -f $("$2" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h ]] || missing+=("$python-dev")
  program g++ g++
  program cmake cmake
  # Open3D links to these, though it opens no window.
  library libusb-1.0.so.0 libusb-1.0-0
  library libGL.so.1 libgl1
  library libEGL.so.1 libegl1
  library libX11.so.6 libx11-6
  library libgomp.so.1 libgomp1
  library libidn2.so.0 libidn2-0
  library libudev.so.1 libudev1
elif grep -qx ID=ubuntu /etc/os-release; then
  program chromedriver chromium-chromedriver
else
  program chromium chromium
  program chromedriver chromium-driver
fi

((${#missing[@]})) || exit 0
command -v apt-get >/dev/null || fail "install your system's equivalents of: ${missing[*]}"
echo "Installing ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
