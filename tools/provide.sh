#!/usr/bin/env bash
# Installs a program under .cache/programs, from conda-forge unless a suitable version is already on PATH.
# `node` and `actionlint` are linked into its bin directory. `oldest-git` and `newest-git` are not, so that the other
# targets use the system's git.
set -euo pipefail
name=$1
programs="$(cd "$(dirname "$0")/.." && pwd)/.cache/programs"
mkdir -p "$programs/bin"

install_package() {
  if ! command -v micromamba > /dev/null; then
    echo "This target installs $1 from conda-forge with micromamba. Install micromamba, and put it on PATH." >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$programs/$name" --override-channels --channel conda-forge "$1"
}

# Links the program on PATH if the command in $2... succeeds, and otherwise the one from the package $1.
link_program() {
  rm -f "$programs/bin/$name" # An earlier link is on PATH too.
  if "${@:2}" &> /dev/null; then
    ln -sf "$(command -v "$name")" "$programs/bin/$name"
  else
    install_package "$1"
    ln -sf "$programs/$name/bin/$name" "$programs/bin/$name"
  fi
}

case $name in
  oldest-git) install_package git=2.31 ;;
  newest-git) install_package git ;;
  node) link_program nodejs=26 node -e 'process.exit(+(parseInt(process.versions.node) < 26))' ;;
  actionlint) link_program actionlint actionlint --version ;;
  *) echo "Unknown program: $name" >&2; exit 2 ;;
esac
