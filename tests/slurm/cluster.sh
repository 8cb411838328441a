#!/bin/bash
# A two-node Slurm for the tests, inside a network namespace of its own that has only loopback.
#   cluster.sh DIR start | stop | run COMMAND...
set -euo pipefail
home=$1
action=$2
shift 2
export SLURM_CONF=$home/slurm.conf
nodes=(left right)

enter() { nsenter --net="/proc/$(<"$home/holder.pid")/ns/net" "$@"; }

# Tries a command for up to twenty seconds.
eventually() {
  for _ in {1..200}; do
    "$@" && return
    sleep 0.1
  done
  return 1
}

nodes_are_idle() { [[ $(enter sinfo --noheader --states=idle --format=%D) == "${#nodes[@]}" ]]; }
queue_is_empty() { [[ -z $(enter squeue --noheader 2>/dev/null) ]]; }
is_gone() { [[ ! -e /proc/$1 || $(ps -o state= -p "$1") == Z ]]; }

write_configuration() {
  local host port=17000 node
  host=$(hostname -s)
  printf '%s\n' ClusterName=chromatex "SlurmctldHost=$host(127.0.0.1)" SlurmctldPort=$port \
    SlurmUser=root CommunicationParameters=NoCtldInAddrAny,NoInAddrAny MailProg=/bin/true \
    "AuthInfo=socket=$home/munge.socket" \
    "StateSaveLocation=$home/state" "SlurmdSpoolDir=$home/%n/spool" "TmpFS=$home/%n" \
    "SlurmctldPidFile=$home/controller.pid" "SlurmctldLogFile=$home/controller.log" \
    "SlurmdPidFile=$home/%n.pid" "SlurmdLogFile=$home/%n.log" \
    ProctrackType=proctrack/linuxproc TaskPlugin=task/none SlurmdParameters=config_overrides \
    SelectType=select/cons_tres SelectTypeParameters=CR_CPU ReturnToService=2 KillWait=5 \
    SchedulerParameters=batch_sched_delay=0,sched_interval=1
  for node in "${nodes[@]}"; do
    echo "NodeName=$node NodeHostname=$host NodeAddr=127.0.0.1 Port=$((++port)) CPUs=2"
    mkdir -p "$home/$node/spool"
  done
  echo "PartitionName=all Nodes=ALL Default=YES State=UP"
}

start() {
  local node
  mkdir -p "$home/state"
  # The holder keeps the namespace alive, and ends by itself if a test is killed.
  # shellcheck disable=SC2016
  unshare --net bash -c 'echo $$ >"$0"; exec sleep 1800' "$home/holder.pid" &>/dev/null </dev/null &
  eventually test -s "$home/holder.pid"
  enter ip link set lo up
  # getaddrinfo() finds nothing while 127.0.0.1 is the only address.
  enter ip address add 127.0.0.2/8 dev lo
  write_configuration >"$SLURM_CONF"
  mungekey --create --keyfile="$home/munge.key"
  enter munged --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munge.pid" --log-file="$home/munge.log" --seed-file="$home/munge.seed"
  enter slurmctld
  for node in "${nodes[@]}"; do enter slurmd -N "$node"; done
  eventually nodes_are_idle
}

stop() {
  local name pid
  if [[ -s $home/controller.pid ]]; then
    enter scancel --partition=all || true
    eventually queue_is_empty || true
  fi
  for name in "${nodes[@]}" controller munge holder; do
    [[ -s $home/$name.pid ]] || continue
    pid=$(<"$home/$name.pid")
    kill "$pid" 2>/dev/null && eventually is_gone "$pid"
  done
  return 0
}

run() {
  # Between nodes there is no shared memory.
  export OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo
  export ASAN_OPTIONS=detect_leaks=0 # Open MPI leaks by itself
  enter "$@"
}

case $action in
  start) start ;;
  stop) stop ;;
  run) run "$@" ;;
  *) exit 2 ;;
esac
