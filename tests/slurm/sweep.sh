#!/usr/bin/env bash
# Run sweeps on a two-node Slurm that lives on this machine's loopback, logging to `mlflow server`.
# Needs root and Debian's slurmctld, slurmd, slurm-client, munge and iproute2. `make slurm` calls it.
set -euo pipefail

if [ -z "${IN_NAMESPACE:-}" ]; then
  IN_NAMESPACE=1 exec unshare --net "$0"
fi
ip link set lo up
ip addr add 127.0.0.2/8 dev lo

here=$(dirname "$(realpath "$0")")
work=$(mktemp -d)
chmod 755 "$work"
cd "$work"
stop() {
  kill $(cat "$work"/*.pid) 2>/dev/null || true
  sleep 2
  rm -rf "$work"
}
trap stop EXIT

export SLURM_CONF=$work/slurm.conf PATH=$work/bin:$PATH
{
  echo "ClusterName=genefill"
  echo "SlurmctldHost=localhost"
  echo "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny"
  echo "MaxArraySize=4"
  echo "ProctrackType=proctrack/linuxproc"
  echo "AuthInfo=socket=$work/munge.sock"
  echo "StateSaveLocation=$work/state"
  echo "SlurmctldPidFile=$work/controller.pid"
  echo "SlurmdPidFile=$work/%n.pid"
  echo "SlurmdSpoolDir=$work/%n"
  for node in 1 2; do
    echo "NodeName=node$node NodeHostname=localhost Port=1700$node CPUs=1 RealMemory=4000"
  done
  echo "PartitionName=all Nodes=ALL Default=YES"
} > slurm.conf
mkdir state node1 node2 bin

# This cluster keeps no accounts, and submitit asks sacct how its jobs are.
printf '#!/bin/sh\necho "JobID|State|NodeList"\nsqueue -h -r -t all -o "%%i|%%T|%%N"\n' > bin/sacct
chmod +x bin/sacct

mungekey --create --keyfile munge.key
munged --key-file="$work/munge.key" --socket="$work/munge.sock" --pid-file="$work/munge.pid" \
  --log-file="$work/munge.log" --seed-file="$work/munge.seed"
slurmctld -c -L "$work/controller.log"
for node in node1 node2; do slurmd -N $node -L "$work/$node.log"; done

genefill ui --port 5000 > server.log 2>&1 &
echo $! > server.pid
timeout 120 bash -c 'until (: > /dev/tcp/127.0.0.1/5000) 2>/dev/null; do sleep 1; done'

mkdir project
cd project
python "$here/scenarios.py" http://127.0.0.1:5000
