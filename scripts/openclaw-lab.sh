#!/usr/bin/env bash
# Installs the real OpenClaw into a folder, once, for `npm run test:openclaw`. It needs Node 24.16 or later, and 650 MB.
set -euo pipefail
version=2026.9.6
dir=${1:?usage: openclaw-lab.sh DIR}

[[ $(node --version) == v2[46].* ]] || { echo "OpenClaw needs Node 24 or 26, and this is $(node --version)." >&2; exit 1; }
[[ -f $dir/installed-$version ]] && exit
mkdir -p "$dir"
echo '{"private": true}' >"$dir/package.json"
npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund --loglevel error "openclaw@$version" >&2
# Its first start finishes the install, which it cannot do from a sandbox.
HOME=$dir OPENCLAW_OFFLINE=1 "$dir/node_modules/.bin/openclaw" --version >&2
touch "$dir/installed-$version"
