#!/bin/sh
# Give Debian 12's PostgreSQL 15 a pgvector, so that the tests can run on the oldest server supported. Needs root.
# Neither Debian 12 nor conda-forge has pgvector 0.8 built for 15, so it is compiled from Debian 13's source package.
# Packages: postgresql-15 gcc make dpkg-dev
set -eu
[ -e /usr/share/postgresql/15/extension/vector.control ] && exit 0
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
chmod 755 .

# Unpacked rather than installed, which would bring all of LLVM along.
apt-get -qq download postgresql-server-dev-15
dpkg -x postgresql-server-dev-15_*.deb headers

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" > sources.list
mkdir -p lists/partial
set -- -qq -o Dir::Etc::sourcelist="$work/sources.list" -o Dir::Etc::sourceparts=- \
    -o Dir::State::lists="$work/lists" -o Dir::Cache="$work"
apt-get "$@" update
apt-get "$@" source pgvector

make -s -C pgvector-*/ install PG_CONFIG=/usr/lib/postgresql/15/bin/pg_config with_llvm=no \
    PG_CPPFLAGS="-I$work/headers/usr/include/postgresql/15/server"
