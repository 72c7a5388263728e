#!/bin/sh
# An MCP server with the one tool `ok`, cheap enough to start hundreds of times. It also leaves a
# process in a session of its own, which only a guard can find.
setsid sleep 1000 </dev/null >/dev/null 2>&1 &
while read -r line; do
  id=${line#*\"id\":}
  case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-11-25","capabilities":{"tools":{}}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"ok","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*) result='{"content":[{"type":"text","text":"ok"}]}' ;;
    *) continue ;;
  esac
  printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "${id%%[,\}]*}" "$result"
done
