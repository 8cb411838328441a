#!/bin/bash
# Runs a command under mpirun on three hosts, and harms the last host once a file has appeared.
# The hosts are network namespaces on a bridge. All of them, and all their processes, are inside
# namespaces of this script's own, which end with it.
#   hosts.sh DIR none|kill|cut FILE MPIRUN COMMAND...
# shellcheck disable=SC2016,SC2317,SC2329

on_hosts() {
  set -euo pipefail
  local harm=$2 sign=$3 mpirun=$4 network=10.0.0 home host holder job rank daemon
  home=$(mktemp -d "$1/hosts.XXX")
  shift 4

  ip link set lo up
  ip link add bridge0 type bridge
  ip address add $network.1/24 dev bridge0
  ip link set bridge0 up
  for host in 2 3 4; do
    unshare --net --uts sleep infinity &
    holder=$!
    echo $holder >"$home/$network.$host"
    until [[ $(</proc/$holder/comm) == sleep ]]; do sleep 0.01; done
    ip link add link$host type veth peer name eth0 netns $holder
    ip link set link$host master bridge0 up
    nsenter --target $holder --net --uts sh -c "hostname host$host && ip link set lo up &&
      ip address add $network.$host/24 dev eth0 && ip link set eth0 up"
  done

  # This takes the place of ssh.
  printf '%s\n' '#!/bin/bash' 'holder=$(<"$(dirname "$0")/$1")' shift \
    'exec nsenter --target "$holder" --net --uts sh -c "$*"' >"$home/enter"
  chmod +x "$home/enter"

  export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=$network.0/24
  export OMPI_MCA_oob_tcp_if_include=$network.0/24 PRTE_MCA_oob_tcp_if_include=$network.0/24
  export OMPI_MCA_plm_rsh_agent=$home/enter PRTE_MCA_plm_ssh_agent=$home/enter
  export CHROMATEX_LINK_TIMEOUT=5 OMP_NUM_THREADS=1 TMPDIR=$home
  # Each rank records its own id and that of its host's daemon.
  "$mpirun" --host $network.2,$network.3,$network.4 --bind-to none \
    sh -c 'echo $$ $PPID >"$0/$(hostname).ids" && exec "$@"' "$home" "$@" &
  job=$!
  until [[ $harm == none || -e $sign || ! -e /proc/$job ]]; do sleep 0.01; done
  if [[ $harm == kill ]]; then
    read -r rank daemon <"$home/host4.ids"
    kill -KILL "$daemon" "$rank"
  elif [[ $harm == cut ]]; then
    # The ranks must end by themselves. mpirun waits for its daemon until the link is back.
    ip link set link4 down
    for host in 2 3 4; do
      read -r rank daemon <"$home/host$host.ids"
      while [[ -e /proc/$rank ]]; do sleep 0.05; done
    done
    ip link set link4 up
  fi
  wait $job
}

# The function runs nowhere but in the new namespaces.
exec unshare --net --uts --pid --fork --kill-child --mount-proc \
  bash -c "$(declare -f on_hosts)"'; on_hosts "$@"' "$0" "$@"
