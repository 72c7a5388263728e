#!/bin/sh
# postgres.sh FOLDER PORT: becomes a PostgreSQL on loopback, with its data in that folder. Its user is
# roomhost, whose password is $PGPASSWORD, and its database is postgres. SIGQUIT stops it.
set -eu

# PostgreSQL refuses to run as root. Under another name in a user namespace, it keeps root's files.
[ "$(id -u)" != 0 ] || exec unshare --map-user=65534 --map-group=65534 "$0" "$@"

programs=usr/lib/postgresql/15/bin
PATH=/$programs:$(cd "$(dirname "$0")/../.." && pwd)/build/postgres/$programs:$PATH
export LC_ALL=C TZ=GMT

[ -d "$1" ] || printf '%s\n' "$PGPASSWORD" |
  initdb --pgdata="$1" --username=roomhost --pwfile=/proc/self/fd/0 --auth=scram-sha-256 \
    --encoding=UTF8 --no-sync --wal-segsize=1 >&2
exec postgres -D "$1" -h 127.0.0.1 -p "$2" -k '' -c dynamic_shared_memory_type=mmap \
  -c max_wal_size=1GB
