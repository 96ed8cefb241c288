#!/usr/bin/env bash
# Installs a one-node SLURM on loopback, runs the demo through the profile, and compares it with a local run.
# Opt-in, for a throwaway Debian machine, as root, with `snakemake` on PATH:
#     tests/cluster/slurm.sh --install-slurm [Snakemake's options]
# It refuses a machine that has any SLURM or munge, and removes its own when it ends.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
packages=(slurmctld slurmd slurm-client munge)

[[ ${1:-} == --install-slurm ]] || { sed -n '2,5s/^# //p' "$0"; exit 2; }
shift
if [[ -n ${SLURM_CONF:-} || -e /etc/slurm || -e /etc/munge ]] || type -P sbatch slurmd slurmctld munged; then
  echo "This machine already has SLURM or munge, so nothing was touched." >&2
  exit 2
fi

work=$(mktemp -d)
chmod 755 "$work"
finish() {
  scancel --user root || true
  cat "$work"/*.pid /run/munge/munged.pid | xargs kill || true
  apt-get purge -y -qq "${packages[@]}" slurm-wlm-basic-plugins >/dev/null
  rm -rf /etc/slurm /etc/munge /run/munge
  echo "Logs and results are in $work"
}
trap finish EXIT
apt-get update -qq
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >/dev/null

# The executor clears SLURM_CONF inside jobs, so this has to lie at the default path.
node=$(hostname -s)
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
MinJobAge=3600
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
SlurmctldLogFile=$work/slurmctld.log
SlurmdLogFile=$work/slurmd.log
NodeName=$node NodeAddr=127.0.0.1 CPUs=2 RealMemory=12000
PartitionName=test Nodes=ALL Default=YES State=UP
CONF
install -d -o munge -g munge /run/munge
runuser -u munge -- munged
slurmctld
slurmd

run() { timeout --signal KILL 3000 snakemake "${@:2}" --snakefile "$root/Snakefile" --cores 2 --directory "$work/$1"; }
# There is no accounting database, so job states come from squeue.
run cluster "$@" --profile "$root/profiles/slurm" --default-resources slurm_partition=test \
  --slurm-no-account --slurm-status-command squeue --slurm-init-seconds-before-status-checks 5
run local accuracy "$@"

cd "$work/local/results"
for file in predictions/*/*.tsv tables/accuracy.tsv; do
  cmp "$file" "$work/cluster/results/$file"
done
echo "The predictions are the same. SLURM ran $(squeue --noheader --states all | wc -l) jobs."
