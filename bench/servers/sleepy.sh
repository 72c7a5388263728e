#!/bin/sh
# sleepy.sh SECONDS: an MCP server that takes that long to start, and next to no CPU.
sleep "$1"
while read -r line; do
  case $line in
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
    *'"tools/list"'*) reply='"result":{"tools":[{"name":"wake","inputSchema":{"type":"object"}}]}' ;;
    *'"id":'*) reply='"error":{"code":-32601,"message":"Method not found"}' ;;
    *) continue ;;
  esac
  id=${line#*\"id\":}
  printf '{"jsonrpc":"2.0","id":%s,%s}\n' "${id%%[,\}]*}" "$reply"
done
