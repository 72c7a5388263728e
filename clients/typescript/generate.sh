#!/usr/bin/env bash
# Writes src/schema.ts from the node's description. With --check, fails if it is stale.
set -euo pipefail
cd "$(dirname "$0")"
description=$(mktemp --suffix .json)
trap 'rm "$description"' EXIT
cmake -D OUTPUT="$description" -D PROJECT_VERSION=0 -P ../../node/describe_api.cmake
../../node_modules/.bin/openapi-typescript "$description" --output src/schema.ts "$@"
