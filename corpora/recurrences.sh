#!/usr/bin/env bash
# Builds the shipped sequence model: corpora/recurrences.sh OEIS_DATA WORK_DIRECTORY
# OEIS_DATA holds stripped.gz, stripped-extra.gz, names.gz, formulas.tsv.xz, entries.jsonl.xz,
# conjectures.jsonl.xz and benchmark.txt. Rerun it to resume.
set -euo pipefail
data=$1
work_directory=$2
root=$(cd "$(dirname "$0")/.." && pwd)
weights=$root/conjecture/weights/recurrences
formulas=(--formulas "$data/names.gz" --formulas "$data/formulas.tsv.xz")

# The base is the model of release 0.1.0: this training, stopped after 56 minutes.
base=$work_directory/base
[ -f "$work_directory/corpus/corpus.json" ] ||
  "$root/run" build-pairs recurrences "$data/stripped.gz" "${formulas[@]}" \
    --exclude "$data/benchmark.txt" --minutes 12 --count 0 --out "$work_directory/corpus"
"$root/run" train "$work_directory/corpus" --minutes 70 --width 128 --layers 3 \
  --batch 256 --threads 1 --out "$base"

run_learning() {
  "$root/run" learn "$data/stripped.gz" "$data/stripped-extra.gz" "${formulas[@]}" \
    --formulas "$data/entries.jsonl.xz" --formulas "$data/conjectures.jsonl.xz" \
    --exclude "$data/benchmark.txt" --batch 256 --rate 0.001 "$@"
}
# Only the programs of the first run are used, so its training is one step.
run_learning --start "$base" --out "$work_directory/first" --rounds 1 --jobs 1 --mutants 40000000 \
  --family-sequences 0 --model-sequences 1000 --solver-sequences 20 --examples 256
mkdir -p "$work_directory/recurrences"
cp "$base/model.safetensors" "$work_directory/first/round-1/corpus/programs.txt.xz" \
  "$work_directory/recurrences"
run_learning --start "$work_directory/recurrences" --out "$work_directory/second" --rounds 1 \
  --jobs 1 --mutants 30000000 --family-sequences 0 --model-sequences 2000 --solver-sequences 60 \
  --examples 600000 --fresh 0.6
third=(--start "$work_directory/second/round-1/model" --out "$work_directory/third" --jobs 2 --fresh 0.5)
run_learning "${third[@]}" --rounds 1 --mutants 30000000 --family-sequences 6000 \
  --model-sequences 0 --solver-sequences 100 --examples 200000
run_learning "${third[@]}" --rounds 2 --mutants 150000000 --family-sequences 8000 \
  --model-sequences 4000 --solver-sequences 200 --examples 250000
fourth=(--start "$work_directory/third/round-2/model" --out "$work_directory/fourth" --jobs 2
  --solver-sequences 0)
run_learning "${fourth[@]}" --rounds 1 --mutants 300000000 --family-sequences 0 \
  --model-sequences 0 --examples 256
run_learning "${fourth[@]}" --rounds 2 --mutants 10000000 --family-sequences 8000 \
  --model-sequences 5000 --examples 450000 --fresh 0.5
cp "$work_directory"/fourth/round-2/model/{model.safetensors,model.json,programs.txt.xz} "$weights"

"$root/.venv/bin/python" -m conjecture.sequences.training.calibration recurrences \
  "$work_directory/calibration-cases.jsonl" "$data/stripped.gz" "$data/stripped-extra.gz" \
  --exclude "$data/benchmark.txt" --limit 8100
