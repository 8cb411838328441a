#!/bin/bash
# How files/ was written, by release 0.1.0. Never write these files again with a later program.
#   make_files.sh PROGRAM EMPTY_FOLDER
set -euo pipefail
program=$1
cd "$2"
run() { "$program" "$@" --quiet --threads 1; }

run demo --images-only --out generated --classes 3 --images 10 --side 24
mv generated/textures images
rm -r generated
mkdir new
for class in images/*; do
  for number in 8 9; do mv "$class/0000$number.png" "new/${class#*/}-$number.png"; done
done
few=(--features haralick --spaces rgb --distances 1)

# keep NAME COMMAND INPUT... saves the model in out/, and what COMMAND prints with it.
keep() {
  mv out/model.h5 "models/$1.h5"
  rm -r out
  run "$2" "models/$1.h5" "${@:3}" >"models/$1.csv"
}
mkdir models
for metric in lda range blocks; do
  run classify images --out out "${few[@]}" --metric $metric --search sfs --max-features 6
  keep $metric predict new
done
run retrieve images --out out "${few[@]}" --metric pca --search none --expand 2 --top 3
keep pca query new --top 3
run classify images --out out "${few[@]}" --tile 12 --search sfs --max-features 6
keep tiles predict new --skip-maps

# keep_run NAME saves the files in out/ that a later run reads.
keep_run() {
  mkdir "$1"
  mv out/{features.h5,checkpoint.h5,splits} "$1"
  [[ ! -e out/result.json ]] || mv out/{result.json,split.csv} "$1"
  rm -r out
}
run classify images --out out "${few[@]}" --metric lda --search sfs,sffs --max-features 6
run export out >table.csv
keep_run finished
run classify table.csv --table --out out --metric lda --search sfs --max-features 6
cp -r out/splits table-splits
cp out/split.csv table-split.csv
keep table predict table.csv --table

ants=("${few[@]}" --metric range --search aco --max-features 6 --ant-rounds 200 --ants 400)
run classify images --out out "${ants[@]}"
mv out/result.json unbroken.json
rm -r out
run classify images --out out "${ants[@]}" --time-limit 0.3 || [[ $? == 75 ]] # in a search
keep_run stopped
mv unbroken.json stopped
