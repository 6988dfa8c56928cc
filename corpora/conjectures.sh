#!/usr/bin/env bash
# Trains the two shipped statement models and the verdict ranker:
# corpora/conjectures.sh MML WORK_DIRECTORY
# MML is a value of `--library`, such as `mizar`. Rerun the script to resume it.
set -euo pipefail
mml=$1
work_directory=$2
root=$(cd "$(dirname "$0")/.." && pwd)

install_model() {
  mkdir -p "$root/conjecture/weights/$1"
  cp "$work_directory/$1"/{model.safetensors,model.json,analogies.json.xz,pieces.model,corpus.json} \
    "$root/conjecture/weights/$1"
}

[ -f "$work_directory/mizar-pairs/corpus.json" ] ||
  "$root/run" build-pairs "$mml" --hold-out 0.1 --hold-out-articles 0.05 \
    --out "$work_directory/mizar-pairs"
"$root/run" train "$work_directory/mizar-pairs" --threads 1 --out "$work_directory/mizar"
install_model mizar

# The verdict ranker learns from the checker's verdicts on proposals from training theorems.
python=${PYTHON:-$root/.venv/bin/python}
"$python" "$root/corpora/verdicts.py" collect "$mml" "$work_directory/mizar-pairs" \
  "$work_directory/verdicts.jsonl"
"$python" "$root/corpora/verdicts.py" fit "$work_directory/verdicts.jsonl" \
  "$root/conjecture/weights/verdict_ranker.json"

# The starter library has too few pairs to train from scratch, so it fine-tunes the MML model.
"$root/run" build-pairs starter --out "$work_directory/starter-pairs"
"$root/run" train "$work_directory/starter-pairs" --start "$work_directory/mizar" --threads 1 \
  --out "$work_directory/starter"
install_model starter
