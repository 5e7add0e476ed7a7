#!/usr/bin/env bash
# Fails unless each aarch64 kernel has a loop that works on whole 128-bit vectors.
# usage: scripts/check_neon.sh BUILD_DIR
set -euo pipefail
objects=${1:?usage: $0 BUILD_DIR}/src/CMakeFiles

find "$objects"/tenfold_neon_*.dir -name '*.o' -print0 | sort -z |
  xargs -0 aarch64-linux-gnu-objdump --disassemble --demangle --no-show-raw-insn |
  awk '
BEGIN {
  # Each kind must have a kernel, so that renaming or inlining a kernel cannot empty the check.
  pattern["row loops"] = "^absorb_(one_row|distant_rows)<"
  pattern["column loops"] = "^ColumnSweep<.*>::in_(one_go|rounds)[(]"
  pattern["row loops of float32 sums"] = "^total_rows<"
  pattern["column loops of float32 sums"] = "^ColumnSweep<(Word|Masked)Totals<.*>::in_(one_go|rounds)[(]"
  pattern["merges"] = "^merge_states<"
  pattern["transposes"] = "^Transposer<[a-z0-9, ]*>::(cross|sweep)<"
  pattern["strided packs"] = "^copy_every<"
  pattern["byte swaps"] = "^swap_bytes[(]"
  pattern["screens"] = "^(select|mark_numbers)[(]"
  pattern["16-bit conversions"] = "^cast_halves<"
  pattern["requantizations"] = "::finish_all[(]"
  pattern["index truncations"] = "^truncate_indices[(]"
  pattern["index checks"] = "^resolve_indices[(]"
  pattern["combines"] = "^combine_(row_by_row|run_by_run)<"
  pattern["windows"] = "^slide<|^SortedWindows<.*>::slide[(]"
  pattern["scans"] = "^scan<"
  pattern["pairs"] = "^absorb_pairs<"
  pattern["doubled windows"] = "^double_windows<"
  pattern["normalisers"] = "^(fold_along|fold_across|map_lines)<"
  pattern["turned tiles"] = "^turn_strip<"
  pattern["histograms"] = "^find_bins[(]"
  pattern["pointwise loops"] = "^(run_binary|write_lines)<"

  # A floating product keeps its order along a row, and an assignment or a copy, the first Formula,
  # only loads and stores.
  exempt = "^absorb_one_row<FloatProduct<|^combine_row_by_row<Plainly<[(]Formula[)]0,"
  exempt = exempt "|^(run_binary|write_lines)<Operation<[^,]*, [(]Formula[)]0,"
}

# The first template argument of a name.
function policy_of(text,    i, c, depth, start) {
  start = index(text, "<") + 1
  for (i = start; i <= length(text); ++i) {
    c = substr(text, i, 1)
    if (c == "<") ++depth
    if (c == ">" && depth-- == 0) break
  }
  return substr(text, start, i - start)
}

function complain(message) {
  print "check_neon: " message > "/dev/stderr"
  failed = 1
}

/^[0-9a-f]+ </ {
  name = substr($0, index($0, "<") + 1)
  gsub(/tenfold::(cpu::)?(neon::)?|\(anonymous namespace\)::|>:$/, "", name)
  sub(/^(void|long|bool) /, "", name)
  if (!(name in vectorised)) vectorised[name] = 0
  work = 0
  split("", work_before)
}

/^ +[0-9a-f]+:/ {
  work_before[substr($1, 1, length($1) - 1)] = work
  # Scalar code also copies, clears and fills whole registers.
  if (/v[0-9]+\.(2d|4s|8h|16b)/ && $2 !~ /^(mov|movi|mvni|fmov|dup|ld1r)$/) ++work
  # A branch backwards, over some of that work.
  if ($2 ~ /^(b|b\..*|cbn?z|tbn?z)$/ && match($0, /[0-9a-f]+ </)) {
    target = substr($0, RSTART, RLENGTH - 2)
    if (target in work_before && work_before[target] < work) vectorised[name] = 1
  }
}

END {
  for (name in vectorised) {
    for (kind in pattern) {
      if (name !~ pattern[kind]) continue
      has[kind, policy_of(name)] = 1
      if (name ~ exempt) continue
      ++checked[kind]
      if (!vectorised[name]) complain("no vector loop in " name)
    }
  }
  for (name in vectorised) {
    if (name !~ /^merge_quarters</) continue  # every policy has one
    if (name ~ /^merge_quarters<ExactStates<(std::complex<)?float/) continue  # kinds of their own
    if (!(("row loops", policy_of(name)) in has)) complain("found no row loops for " name)
    if (!(("column loops", policy_of(name)) in has)) complain("found no column loops for " name)
  }
  for (kind in pattern) {
    if (!checked[kind]) complain("found no " kind)
    total += checked[kind]
  }
  if (failed) exit 1
  print "check_neon: all " total " kernels have vector loops"
}'
