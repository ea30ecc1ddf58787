# shellcheck shell=bash
# What every script needs: the checkout, the PostgreSQL installation, and make.

set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
JOBS=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
export PYTHONDONTWRITEBYTECODE=1
if [[ -n ${BUILD_DIR-} ]]; then BUILD_DIR=$(realpath -m -- "$BUILD_DIR"); fi

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

# Prints the comment at the top of the running script, and exits with the given status.
usage() {
  sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&$(($1 ? 2 : 1))
  exit "$1"
}

if [[ ${1-} == -h || ${1-} == --help ]]; then usage 0; fi

# Runs a command, showing its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  say "$output"
  return 1
}

# Whether a pg_config belongs to a supported server that is installed with its headers.
is_complete_postgres() {
  [[ -x $("$1" --bindir 2>/dev/null)/initdb && -f $("$1" --includedir-server)/postgres.h ]] &&
    (($(postgres_major "$1") >= 14))
}

postgres_major() { "$1" --version | sed -E 's/^PostgreSQL ([0-9]+).*/\1/'; }

# Prints the pg_config to use: PG_CONFIG, else the one on PATH, else the newest of Debian's.
find_pg_config() {
  local candidate candidates=("${PG_CONFIG:-pg_config}")
  if [[ -z ${PG_CONFIG-} ]]; then
    mapfile -t -O 1 candidates < <(compgen -G '/usr/lib/postgresql/*/bin/pg_config' | sort -Vr)
  fi
  for candidate in "${candidates[@]}"; do
    if is_complete_postgres "$candidate"; then
      realpath -s "$(command -v "$candidate")"
      return
    fi
  done
  return 1
}

# Installs what the given purposes need, and settles PG_CONFIG.
require() {
  "$ROOT/scripts/setup" "$@"
  PG_CONFIG=$(find_pg_config)
  export PG_CONFIG
}

# Runs make in the checkout, or in BUILD_DIR if that is set. BUILD_DIR gets links to the sources,
# since "make -f" takes no path with a space and would reuse the checkout's own objects.
run_make() {
  local folder=${BUILD_DIR:-$ROOT} entry
  mkdir -p "$folder/build"
  if [[ ! $folder -ef $ROOT ]]; then
    for entry in Makefile cobol_fdw.control examples expected include sql src test; do
      ln -sfn "$ROOT/$entry" "$folder/$entry"
    done
  fi
  forget_other_server "$folder"
  make -s --no-print-directory -C "$folder" -j "$JOBS" PG_CONFIG="$PG_CONFIG" "$@"
}

# make cannot tell that objects were compiled against another server's headers. The library goes
# too, since PGXS does not remake missing objects for a library that is up to date.
forget_other_server() {
  local stamp=$1/build/server-headers headers
  headers=$("$PG_CONFIG" --includedir-server)
  if [[ -f $stamp && $(<"$stamp") != "$headers" ]]; then rm -rf "$1/build/src/pg" "$1/cobol_fdw.so"; fi
  printf '%s\n' "$headers" >"$stamp"
}
