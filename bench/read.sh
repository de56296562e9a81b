#!/usr/bin/env bash
# Times the reading of one generated log in several forms. Prints a Markdown table.
#
#   bench/read.sh [EVENTS]
#
# It needs GNU time, gawk or mawk, gzip, zstd and zip, and about 250 bytes of temporary space for
# each event. Parquet is timed if $PYTHON (python3) has pyarrow and the build has Arrow.
set -euo pipefail
events=${1:-10000000}
program=$(cd "$(dirname "$0")/.." && pwd)/build/bin/hyperclr_data
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"

measure() {
  local name=$1
  shift
  command time -o used -f '%e %U %S %M' "$program" sequences "$@" >/dev/null 2>notes ||
    { cat notes >&2 && exit 1; }
  awk -v name="$name" -v events="$events" '{
    printf "| %s | %.2f | %.2f | %.1f | %.0f |\n",
      name, $1, $2 + $3, events / $1 / 1e6, $4 * 1024 / events }' used
}

# Writes log.csv again, with the awk statement for each row.
rewrite() { awk -F, -v OFS=, "NR == 1 { $1; next } { $2 }" log.csv >other; }

"$program" synth --users $((events / 20)) --items $((events / 100)) --events "$events" --out log.csv
echo '| Log | Seconds | CPU seconds | Million rows a second | Peak bytes an event |'
echo '|---|---:|---:|---:|---:|'
measure CSV log.csv

{ head -n 1 log.csv && tail -n +2 log.csv | shuf --random-source=log.csv; } >other
mv other log.csv
measure 'rows in random order, as in all below' log.csv
measure 'with filters' log.csv --since 2023-02-01 --drop-user 1 --dedupe --min-count 5

awk 'NR == 1 { for (i = 0; i < 4; ++i) print > ("part" i); next } { print > ("part" NR % 4) }' log.csv
measure 'four files' part?
rm part?

# shellcheck disable=SC2016 # These are awk's fields.
{
  rewrite print '$3 = strftime("%Y-%m-%dT%H:%M:%SZ", $3, 1); print'
  measure 'ISO 8601 times' other
  rewrite print '$3 = strftime("%d/%m/%Y", $3, 1); print'
  measure 'days such as 13/03/2024' other
  rewrite print 'print "\"" $1 "\"", "\"" $2 "\"", "\"" $3 "\""'
  measure 'every cell in quotes' other
  rewrite '' 'printf "{\"user_id\": \"%s\", \"item_id\": \"%s\", \"timestamp\": %s}\n", $1, $2, $3'
  measure 'JSON Lines' other
}

for packer in gzip zstd 'zip -q'; do
  $packer -1 <log.csv >other
  measure "${packer% *}" other
done

if "${PYTHON:-python3}" -c 'import pyarrow.csv as c, pyarrow.parquet as p
p.write_table(c.read_csv("log.csv"), "other")' 2>/dev/null; then
  measure Parquet other
fi
