#!/usr/bin/env bash
# A throwaway PostgreSQL for tests, on 127.0.0.1. It needs root on Debian, and installs the server if it is missing.
#
#   postgres-lab.sh up DIR PORT   start it, and print a superuser's URL; the data in DIR is kept from the last time
#   postgres-lab.sh down DIR      stop it as a crash would
#
# Its role `app` is no superuser. Neither role needs a password.
set -euo pipefail
verb=$1 dir=$2

if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
  { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes postgresql; } >&2
fi
bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
as_postgres() { (cd / && runuser -u postgres -- "$bin/$1" "${@:2}") >/dev/null; }

case $verb in
up)
  port=$3
  if [[ ! -d $dir/data ]]; then
    mkdir -p "$dir"
    chown postgres "$dir"
    # A collation that is not by bytes, as most servers have, so that the tests would notice relying on one that is.
    as_postgres initdb --pgdata "$dir/data" --auth trust --encoding UTF8 --locale C.UTF-8 --locale-provider icu --icu-locale en --no-sync
    echo "create role app login createdb" | as_postgres postgres --single -D "$dir/data" -c log_checkpoints=off postgres
  fi
  as_postgres pg_ctl start --wait --pgdata "$dir/data" --log "$dir/log" \
    --options "-p $port -h 127.0.0.1 -k $dir -c max_connections=200 ${POSTGRES_LAB_OPTIONS:-}"
  echo "postgres://postgres@127.0.0.1:$port/postgres"
  ;;
down)
  if [[ -f $dir/data/postmaster.pid ]]; then as_postgres pg_ctl stop --wait --mode immediate --pgdata "$dir/data"; fi
  ;;
*)
  echo "usage: postgres-lab.sh up DIR PORT | down DIR" >&2
  exit 2
  ;;
esac
