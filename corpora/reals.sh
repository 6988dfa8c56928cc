#!/usr/bin/env bash
# Builds the shipped real and numeric models: corpora/reals.sh WORK_DIRECTORY
# Rerun it to resume.
set -euo pipefail
work_directory=$1
root=$(cd "$(dirname "$0")/.." && pwd)

train_model() {
  "$root/run" train "${@:2}" --threads 1 --out "$work_directory/$1"
}
# The shipped numeric model had no fitted extrapolations in its first training, and 22 in its second.
train_model base/numeric numeric --width 64 --layers 2 --examples 1200000 --batch 256
train_model second/numeric numeric --start "$work_directory/base/numeric" --examples 300000 --batch 128
train_model numeric numeric --start "$work_directory/second/numeric" --examples 1200000 --batch 256
train_model base/reals reals --width 64 --layers 2 --examples 400000 --batch 128
train_model reals reals --start "$work_directory/base/reals" --examples 2400000 --batch 256
for task in numeric reals; do
  cp "$work_directory/$task"/model.{safetensors,json} "$root/conjecture/weights/$task"
done

"$root/.venv/bin/python" -m conjecture.sequences.training.calibration reals \
  "$work_directory/calibration-cases.jsonl"
