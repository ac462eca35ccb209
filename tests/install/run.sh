#!/usr/bin/env bash
# Tests the installed library, the bundle and the wheel. build/ must be built, and through ccache
# if this is to be quick: the other two are compiled with the same options.
set -euo pipefail
cd "$(dirname "$0")/../.."

scripts/install.sh python3-venv pkg-config oclgrind
python3 -B tests/install/test_install.py Wheel &
status=0
python3 -B tests/install/test_install.py Library Bundle || status=1
wait $! || status=1
exit $status
