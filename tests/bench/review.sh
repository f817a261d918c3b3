#!/bin/sh
# Does following `semimix review` beat labelling at random, and does it find flipped labels?
# Usage: tests/bench/review.sh [SEMIMIX [REPEATS [TABLE...]]]
#
# Labelling: 30% of a table is held out. Of the rest, 3 rows per class start with labels, and 6
# rounds each add 2 per class, chosen by review or at random, refitting with `semi` in between.
# Flips: 5% of a table's labels are changed to another class before `train`, and review lists as
# many rows as were changed.
set -eu
semimix=${1:-semimix}
repeats=${2:-20}
shift $(($# < 2 ? $# : 2))
[ $# -gt 0 ] || set -- iris wine wdbc penguins crabs sonar glass vehicle
datasets=$(dirname "$0")/../../datasets
temp_dir=$(mktemp -d)
trap 'rm -r "$temp_dir"' EXIT

# The Park-Miller generator is exact in any awk, so the splits are the same everywhere.
shuffle_rows() { # table seed
    head -n 1 "$1"
    awk -v state="$2" 'NR > 1 {
        for (i = 0; i < (NR == 2 ? 9 : 1); i++) state = state * 48271 % 2147483647
        printf "%d\t%s\n", state, $0
    }' "$1" | sort -n | cut -f 2
}

fit_labelled() {
    awk -F, -v OFS=, 'NR == FNR { labelled[$1]; next } FNR > 1 && !(FNR in labelled) { $NF = "" } 1' \
        "$temp_dir/labelled" "$temp_dir/pool.csv" >"$temp_dir/partial.csv"
    "$semimix" semi "$temp_dir/partial.csv" --label class --quiet -o "$temp_dir/model.json"
}

get_test_error() {
    "$semimix" evaluate "$temp_dir/model.json" "$temp_dir/test.csv" --label class --json |
        sed -n 's/^  "error": \(.*\),/\1/p'
}

list_rows() { # action table count
    "$semimix" review "$temp_dir/model.json" "$2" --label class -n "$3" -o - |
        awk -F, -v action="$1" '$1 == action { print $2 }'
}

# Prints the test errors at the start, after labelling at random, and after following review.
label_rows() {
    awk -F, -v test="$temp_dir/test.csv" -v pool="$temp_dir/pool.csv" \
        'NR == 1 || ++seen[$NF] % 10 % 3 == 1 { print >test; if (NR > 1) next }
         { print >pool }' "$temp_dir/shuffled.csv"
    awk -F, 'NR > 1 && ++seen[$NF] <= 3 { print NR }' "$temp_dir/pool.csv" >"$temp_dir/first"
    batch=$(($(wc -l <"$temp_dir/first") * 2 / 3))

    awk -F, -v remaining=$((6 * batch)) 'NR > 1 && (++seen[$NF] <= 3 || remaining-- > 0) { print NR }' \
        "$temp_dir/pool.csv" >"$temp_dir/labelled"
    fit_labelled
    random=$(get_test_error)

    cp "$temp_dir/first" "$temp_dir/labelled"
    fit_labelled
    start=$(get_test_error)
    for _ in 1 2 3 4 5 6; do
        list_rows label "$temp_dir/partial.csv" "$batch" >>"$temp_dir/labelled"
        fit_labelled
    done
    echo "$start $random $(get_test_error)"
}

# Prints the share of the flipped labels that review lists.
flip_labels() {
    flips=$(($(wc -l <"$temp_dir/shuffled.csv") / 20))
    awk -F, -v OFS=, -v flips="$flips" '
        NR == FNR { if (FNR > 1 && !($NF in number)) { number[$NF] = n++; name[n - 1] = $NF }; next }
        FNR > 1 && FNR <= flips + 1 { $NF = name[(number[$NF] + 1 + FNR % (n - 1)) % n] } 1' \
        "$temp_dir/shuffled.csv" "$temp_dir/shuffled.csv" | tac | sed '$d' >"$temp_dir/body"
    head -n 1 "$temp_dir/shuffled.csv" | cat - "$temp_dir/body" >"$temp_dir/flipped.csv"
    "$semimix" train "$temp_dir/flipped.csv" --label class --quiet -o "$temp_dir/model.json"
    # The flipped rows now come last, so ties in review's order count against it.
    list_rows check "$temp_dir/flipped.csv" "$flips" |
        awk -v flips="$flips" -v lines="$(wc -l <"$temp_dir/flipped.csv")" \
            '$1 > lines - flips { found++ } END { print found / flips }'
}

echo '| table | error at the start | at random | following review | difference | flips found |'
echo '|---|---|---|---|---|---|'
for table; do
    for seed in $(seq "$repeats"); do
        shuffle_rows "$datasets/$table.csv" "$seed" >"$temp_dir/shuffled.csv"
        label_rows
        flip_labels
    done >"$temp_dir/results"
    paste - - <"$temp_dir/results" | awk -v table="$table" '
        { start += $1; random += $2; review += $3; squares += ($3 - $2) ^ 2; found += $4 }
        END {
            change = (review - random) / NR
            se = NR > 1 ? sqrt((squares / NR - change ^ 2) / (NR - 1)) : 0
            printf "| %s | %.1f%% | %.1f%% | %.1f%% | %+.1f ± %.1f | %.0f%% |\n", table,
                100 * start / NR, 100 * random / NR, 100 * review / NR, 100 * change, 100 * se,
                100 * found / NR
        }'
done
