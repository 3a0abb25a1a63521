#!/usr/bin/env bash
# Installs the servers that `make test-cluster` starts, where they are missing: PostgreSQL and SeaweedFS.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly SEAWEEDFS=$PWD/.tools/seaweedfs

# Debian keeps the server's programs off the PATH.
if ! compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
    EXTRA_TOOLS=initdb:postgresql bash scripts/setup.sh
fi

if ! command -v weed >/dev/null && [[ ! -x $SEAWEEDFS/bin/weed ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "setup: the S3 tests need SeaweedFS. Put its \`weed\` on the PATH, or install micromamba," \
            "with which this script gets it from conda-forge." >&2
        exit 1
    fi
    echo "setup: installing SeaweedFS" >&2
    micromamba create -y -q -p "$SEAWEEDFS" -c conda-forge seaweedfs
fi
