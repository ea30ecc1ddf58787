# shellcheck shell=bash
# Throwaway PostgreSQL servers that have the extension. They run from a private folder, WORK,
# listen only on Unix sockets in it, and go away with it when the script ends.

# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Nothing in the caller's environment may lead a client to another server.
for variable in "${!PG@}"; do
  [[ $variable == PG_* ]] || unset "$variable"
done
export PGPORT=5432 PGUSER=postgres PGDATABASE=postgres

# PostgreSQL refuses to run as root.
SERVER_USER=
if ((EUID == 0)); then
  SERVER_USER=$(id -un postgres 2>/dev/null || echo nobody)
fi

as_server_user() {
  if [[ -z $SERVER_USER ]]; then
    (cd / && "$@")
  else
    (cd / && setpriv --reuid "$SERVER_USER" --regid "$(id -g "$SERVER_USER")" --clear-groups "$@")
  fi
}

sql() { psql -X -q -v ON_ERROR_STOP=1 "$@"; }

# Builds the extension, installs it in a private copy of PostgreSQL, and puts that copy on PATH.
# PRIVATE_POSTGRES says that the one in PG_CONFIG is private already.
install_privately() {
  make_work_folder
  say "Building cobol_fdw for $("$PG_CONFIG" --version)"
  run_make all

  local prefix=
  if [[ -z ${PRIVATE_POSTGRES-} ]]; then
    prefix=$WORK/prefix
    copy_postgres "$prefix"
  fi
  (umask 022 && run_make install DESTDIR="$prefix")
  PATH=$prefix$("$PG_CONFIG" --bindir):$PATH
}

copy_postgres() {
  local prefix=$1 bindir option folder
  bindir=$("$PG_CONFIG" --bindir)
  for option in --bindir --pkglibdir --sharedir; do
    folder=$("$PG_CONFIG" "$option")
    (umask 022 && mkdir -p "$prefix$folder" && cp -RHsf --no-preserve=mode "$folder/." "$prefix$folder")
  done
  # These find the rest relative to their own files, so links would lead them back.
  install -m 755 "$bindir"/{initdb,pg_ctl,postgres} "$prefix$bindir"
  find "$prefix" -type l -name 'cobol_fdw*' -delete
}

make_work_folder() {
  local parent=${TMPDIR:-/tmp}
  # A socket's path must be short and plain, and the server must be able to reach it.
  if [[ ! $parent =~ ^/[[:alnum:]/._-]{1,50}$ ]] || ! as_server_user test -x "$parent"; then
    parent=/tmp
  fi
  WORK=$(mktemp -d "${parent%/}/cobol_fdw.XXXXXX")
  trap remove_work_folder EXIT
  if [[ -n $SERVER_USER ]]; then
    chgrp "$(id -g "$SERVER_USER")" "$WORK"
    chmod 750 "$WORK"
  fi
  [[ -w $ROOT ]] || export BUILD_DIR=${BUILD_DIR:-$WORK/build}
}

remove_work_folder() {
  trap '' HUP INT PIPE TERM
  local pid_file
  for pid_file in "$WORK"/*/data/postmaster.pid; do
    [[ -f $pid_file ]] || continue
    as_server_user pg_ctl stop -s -m immediate -D "${pid_file%/*}" || true
  done
  rm -rf "$WORK"
}

# start_server NAME [SETTING ...]: starts a server whose socket, log and data are in WORK/NAME, and
# points PGHOST at it. Each setting is a line for postgresql.conf.
start_server() {
  export PGHOST=$WORK/$1
  install -d -m 700 ${SERVER_USER:+-o "$SERVER_USER"} "$PGHOST"
  quietly as_server_user initdb -D "$PGHOST/data" -U "$PGUSER" -A trust -E UTF8 --no-locale --no-sync
  cat >>"$PGHOST/data/postgresql.conf" <<END
listen_addresses = ''
unix_socket_directories = '$PGHOST'
port = $PGPORT
fsync = off
$(printf '%s\n' "${@:2}")
END
  quietly as_server_user env ${SERVER_PRELOAD:+"LD_PRELOAD=$SERVER_PRELOAD"} \
    pg_ctl start -D "$PGHOST/data" -l "$PGHOST/log" </dev/null ||
    die "the server did not start: $(cat "$PGHOST/log")"
}

# start_cluster N [SETTING ...]: starts N nodes and their coordinator, and points PGHOST at that.
start_cluster() {
  local node hosts=''
  say "Starting a coordinator and $1 nodes"
  for ((node = 1; node <= $1; node++)); do
    start_server "node$node" "${@:2}"
    sql -c 'CREATE EXTENSION cobol_fdw' -c 'CREATE SERVER mainframe FOREIGN DATA WRAPPER cobol_fdw'
    hosts+=${hosts:+,}$PGHOST
  done
  start_server coordinator "${@:2}"
  sql -v nodes="{$hosts}" -f "$ROOT/scripts/lib/cluster.sql"
}

# Prints a path at which the server can read a file or folder: its own, or else that of a copy.
readable_by_server() {
  local path
  path=$(realpath -s -- "$1")
  if server_can_read "$path"; then
    printf '%s\n' "$path"
  else
    printf '%s/%s\n' "$(copy_for_server "$path")" "${path##*/}"
  fi
}

# The same for a copybook, whose COPY statements may name any small file beside it.
copybook_readable_by_server() {
  local path members
  path=$(realpath -s -- "$1")
  mapfile -d '' members < <(find -L "${path%/*}/" -maxdepth 1 -type f -size -9M \
    ! -name '.*' ! -samefile "$path" -print0)
  if [[ -z $SERVER_USER ]] || server_can_read "$path" "${members[@]}"; then
    printf '%s\n' "$path"
  else
    printf '%s/%s\n' "$(copy_for_server "$path" "${members[@]}")" "${path##*/}"
  fi
}

server_can_read() {
  local unreadable
  unreadable=$(as_server_user find -L "$@" ! -readable 2>&1) && [[ -z $unreadable ]]
}

# Copies files into a new folder beneath WORK, and prints that folder.
copy_for_server() {
  local folder
  folder=$(mktemp -d "$WORK/files.XXXXXX") && cp -RL -t "$folder" -- "$@" &&
    chmod -R u+w,a+rX "$folder" && printf '%s\n' "$folder"
}

# Leaves a user at a terminal in psql; the servers stop when that ends.
offer_psql() {
  [[ -t 0 && -t 1 ]] || return 0
  say "$1 \\q quits and removes the server."
  psql -X || true
}
