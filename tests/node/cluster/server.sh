#!/bin/sh
# A stdio MCP server that holds its room's lock for as long as it lives, so the kernel itself says
# whether two generations ever overlap: server.sh FOLDER ROOM GENERATION [stubborn]
exec 9>"$1/$2.lock"
flock -n 9 || echo "two live generations of $2, the later being $3" >>"$1/faults"
[ -z "$4" ] || trap '' TERM
while read -r line; do
  case $line in *'"id":'*) ;; *) continue ;; esac
  id=${line#*\"id\":}
  id=${id%%[,\}]*}
  case $line in
    *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}' ;;
    *'"tools/list"'*) answer='"result":{"tools":[{"name":"ok","inputSchema":{"type":"object"}}]}' ;;
    *'"tools/call"'*) answer='"result":{"content":[{"type":"text","text":"'$3'"}]}' ;;
    *) answer='"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
  echo '{"jsonrpc":"2.0","id":'"$id,$answer}"
done
[ -z "$4" ] || exec sleep 300
