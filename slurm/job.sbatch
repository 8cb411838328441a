#!/bin/bash
# Runs one chromatex command, and requeues itself until that is done:
#   sbatch [sbatch options] job.sbatch COMMAND ARGS...
#SBATCH --job-name=chromatex
#SBATCH --output=chromatex-%j.out
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@60

# ---- Site settings: the only lines to edit. Take one # off to use an SBATCH line. ----------------
##SBATCH --partition=compute
##SBATCH --account=project
# module load gcc openmpi hdf5
# export PATH=$HOME/.local/bin:$PATH
mpi_plugin=${CHROMATEX_MPI_PLUGIN:-pmix} # see `srun --mpi=list`
most_restarts=${CHROMATEX_MOST_RESTARTS:-200}
# --------------------------------------------------------------------------------------------------

set -u
# Where jobs do not inherit PATH, the program is the one that was installed or built with this script.
if ! program=$(command -v chromatex); then
  home=$(dirname "$(scontrol show job "$SLURM_JOB_ID" | sed -n 's/^ *Command=\(.*job\.sbatch\).*/\1/p' | head -n 1)")
  program=$(PATH=$home/../../../bin:$home/../build command -v chromatex) ||
    { echo "chromatex is not on PATH; add it in the site settings of job.sbatch" >&2 && exit 2; }
fi
job=$SLURM_JOB_ID
[[ -z ${SLURM_ARRAY_TASK_ID:-} ]] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID

# In `--shard %a/8`, %a is the array index.
arguments=()
previous=
for argument in "$@"; do
  [[ $previous != --shard ]] || argument=${argument/\%a/${SLURM_ARRAY_TASK_ID:-%a}}
  arguments+=("$argument")
  previous=$argument
done

export CHROMATEX_STATUS_FILE=$PWD/.chromatex-$job.status
rm -f "$CHROMATEX_STATUS_FILE"
# Without --cpus-per-task, the tasks divide all of the job's CPUs between them.
cpus=(--cpu-bind=none)
[[ -z ${SLURM_CPUS_PER_TASK:-} ]] || cpus=(--cpus-per-task="$SLURM_CPUS_PER_TASK")
step=
warned=
# These commands cannot resume, so they run on to the limit.
case ${1:-} in
  predict | query | export) trap : USR1 ;;
  *) trap 'warned=1; [[ -z $step ]] || kill -USR1 "$step" 2>/dev/null' USR1 ;;
esac
srun --mpi="$mpi_plugin" --kill-on-bad-exit=1 --export=ALL "${cpus[@]}" \
  "$program" "${arguments[@]}" &
step=$!
# A trapped signal ends `wait` early.
while kill -0 "$step" 2>/dev/null; do wait "$step"; done
wait "$step"
status=$?
if [[ -s $CHROMATEX_STATUS_FILE ]]; then
  read -r status <"$CHROMATEX_STATUS_FILE"
elif [[ -n $warned && $status != 0 ]]; then
  status=75 # the warning came before the program could listen
fi
rm -f "$CHROMATEX_STATUS_FILE"

# A cancelled job also stops with 75, and must stay cancelled.
[[ $status == 75 && $(squeue -h -j "$job" -o %T) == RUNNING ]] || exit "$status"
if ((${SLURM_RESTART_COUNT:-0} >= most_restarts)); then
  echo "Not finished after $most_restarts restarts; submit it again, with a longer --time" >&2
  exit 75
fi
echo "Not finished; requeueing job $job" >&2
trap '' TERM
scontrol requeue "$job" || exit 75
# Slurm holds a requeued job for two minutes, unless its start is still ahead when this script ends.
scontrol update JobId="$job" StartTime=now+5
exit 75
