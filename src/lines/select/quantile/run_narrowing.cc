#include "lines/select/quantile/run_narrowing.h"

#include <cmath>
#include <numeric>
#include <utility>

#include "core/hash.h"
#include "engine/tasks.h"

namespace tenfold::exec {
namespace {

// A rank falls outside so many standard deviations once in 400 times. After a read, samples are
// large and brackets narrow, so they can afford to miss only once in 15,000.
constexpr double kMargin = 3;
constexpr double kLaterMargin = 4;
constexpr double kLargestUsualSample = 16 << 10;

std::int64_t add_shared(std::int64_t& total, std::int64_t more) {
  return more == 0 ? 0 : std::atomic_ref(total).fetch_add(more, std::memory_order_relaxed);
}

// A larger sample costs more, but narrows the brackets, whose keys cost too. It is worth much more
// if they then fit the pool, which saves a read.
std::int64_t sample_size(const Quantiles& plan, std::int64_t members) {
  const auto work = static_cast<double>(members) *
                    static_cast<double>(std::min(plan.level_count, kLevelsTogether));
  const std::int64_t pool = Narrowing::pool_keys(plan);
  const auto most = static_cast<double>(std::min(Narrowing::largest_sample(plan), members / 16));
  constexpr double kSlack = 1.25;  // that a cell is given beyond what it should hold
  const double excess = kSlack * kMargin * work / static_cast<double>(pool);
  const bool can_fit = excess * excess <= most;
  const double root = std::cbrt(can_fit ? work : static_cast<double>(members));
  const double usual = std::min({root * root / 3, kLargestUsualSample, most});
  return static_cast<std::int64_t>(can_fit ? std::max(usual, excess * excess) : usual);
}

}  // namespace

void Scanner::scan(const Scan& scan, Members members) {
  for (std::size_t i = 0; i < scan.cells.size(); ++i)
    own_[i] = {scan.cells[i].fence, scan.cells[i].every, 0, 0};
  gaps_ = {};
  std::int64_t done = 0;
  const std::size_t last = scan.cells.size() - 1;
  if (scan.sifts) {
    done = round_down(members.count(), cpu::kSieveStep);
    sift(scan, members.piece(0, done));
  }
  constexpr std::int64_t kMostCounted = 1 << 30;
  for (; done < members.count() && !run_.executor.cancelled(); done += kMostCounted)
    split(scan, members.piece(done, kMostCounted));
  // The last cell's count follows from the others, and sifting does not keep it.
  for (std::size_t i = 0; i < last; ++i) {
    add_shared(scan.cells[i].count, own_[i].count);
    add_shared(scan.cells[i].equal, own_[i].equal);
  }
  add_shared(scan.gaps.masked, gaps_.masked);
  add_shared(scan.gaps.nans, gaps_.nans);
}

void Scanner::split(const Scan& scan, Members members) {
  const std::size_t last = scan.cells.size() - 1;
  const CellTable* const table = scan.table;
  const std::int64_t width = scan.keys.bytes();
  // Keys are read in pieces that stay in L1. Many splits need enough of them for each cell, so
  // those wait for more.
  const std::int64_t chunk = kBufferBytes / 4 / width;
  const std::int64_t most_waiting = last < 8 ? 0 : 3 * chunk;
  bool counts = table != nullptr;
  if (counts) counter_.start(*table);
  Lookout lookout(run_.executor, 64);
  std::int64_t waiting = 0;
  for (std::int64_t done = 0; done < members.count() && !lookout.sees_cancellation();
       done += chunk) {
    const Members piece = members.piece(done, chunk);
    std::byte* const keys = keys_.data() + waiting * width;
    const auto [masked, nans] = reader.read(scan.keys, scan.line, piece, {keys, mask_.data()});
    gaps_ = {gaps_.masked + masked, gaps_.nans + nans};
    const std::int64_t left =
        counts ? counter_.count(scan.keys, *table, keys, piece.count()) : piece.count();
    if (left > piece.count() / 2) counts = false;  // as the keys crowd into a few buckets
    waiting += left;
    if (waiting > most_waiting)
      deal(scan, 0, last, keys_.data(), std::exchange(waiting, 0), spare_.data());
  }
  deal(scan, 0, last, keys_.data(), waiting, spare_.data());
  if (table != nullptr)
    counter_.finish(*table,
                    [&](std::size_t cell, std::int64_t count) { own_[cell].count += count; });
}

// Each bracket in turn is shown a block, which then stays in L2. One that must be packed is
// smaller.
void Scanner::sift(const Scan& scan, Members members) {
  const Quantiles& plan = run_.plan;
  const Reading as_stored = {plan::kInput, plan.element, plan.element};
  const std::int64_t block = reader.lies_in_place(as_stored, members)
                                 ? 8 * cpu::kMostSifted
                                 : kBufferBytes / size_of(plan.element);
  const std::size_t last = scan.cells.size() - 1;
  for (std::int64_t done = 0; done < members.count() && !run_.executor.cancelled(); done += block) {
    const Members piece = members.piece(done, block);
    const std::byte* const elements =
        reader.along(as_stored, {scan.line, 1}, piece, block_.data()).data;
    for (std::size_t lower = 0, upper = 0; lower < last; lower = ++upper) {
      while (own_[upper + 1].every > 0) ++upper;
      sift_bracket(scan, elements, piece.count(), lower, upper);
    }
  }
  // The cell before a bracket has counted all that lies below that.
  std::int64_t before = 0;
  for (OwnCell& cell : std::span(own_.data(), last)) {
    if (cell.every == 0) cell.count -= before;
    before += cell.count + cell.equal;
  }
}

// Only what passes the sieve is dealt, once there is enough of it.
void Scanner::sift_bracket(const Scan& scan, const std::byte* elements, std::int64_t count,
                           std::size_t lower, std::size_t upper) {
  const Quantiles& plan = run_.plan;
  const std::int64_t width = scan.keys.bytes();
  const std::int64_t chunk = std::min(kBufferBytes / 2 / width, cpu::kMostSifted);
  const std::int64_t above = own_[upper + 1].count;
  cpu::Sieve sieve = {own_[lower].fence, own_[upper].fence, 0, 0, 0, keys_.data(), has_ties_};
  for (const Range piece : Range{0, count}.pieces(chunk)) {
    plan.sift(scan.keys.order, elements + piece.first * size_of(plan.element), piece.count, sieve);
    const std::int64_t passed = (sieve.passed - keys_.data()) / width;
    if (passed < chunk / 2 && piece.end() < count) continue;
    sieve.passed = keys_.data();
    const cpu::KeySource source = {{keys_.data(), {1, 0}}, {}, false, passed, 0};
    const cpu::Gaps gaps = KeyReader::read_row(scan.keys, source, 0, keys_.data());
    if (lower == 0) gaps_.nans += gaps.nans;  // which pass every sieve
    const std::int64_t at_ends = own_[lower].equal + own_[upper].equal;
    deal(scan, lower, upper + 1, keys_.data(), passed, spare_.data());
    if (own_[lower].equal + own_[upper].equal - at_ends > chunk / 8)
      sieve.stops_ends = has_ties_ = true;
  }
  own_[lower].count += sieve.below;
  own_[lower].equal += sieve.at_lower;
  own_[upper].equal += sieve.at_upper;
  own_[upper + 1].count = above;
}

// The keys all belong to the cells from `first` to `last`, or to the fences between them.
// NOLINTNEXTLINE(misc-no-recursion): it halves the cells
void Scanner::deal(const Scan& scan, std::size_t first, std::size_t last, std::byte* keys,
                   std::int64_t count, std::byte* spare) {
  if (count == 0) return;
  if (first == last) {
    own_[first].count += count;
    if (own_[first].every > 0) keep(scan, first, keys, count);
    return;
  }
  const std::size_t middle = (first + last) / 2;
  const auto needs_keys = [&](std::size_t from, std::size_t to) {
    return from < to || own_[from].every > 0;
  };
  const cpu::Sides sides = !needs_keys(first, middle)     ? cpu::Sides::kAbove
                           : needs_keys(middle + 1, last) ? cpu::Sides::kBoth
                                                          : cpu::Sides::kBelow;
  const auto [below, above] =
      scan.keys.kernels->split(keys, count, own_[middle].fence, spare, sides);
  own_[middle].equal += count - below - above;
  deal(scan, first, middle, spare, below, keys + above * scan.keys.bytes() + cpu::kKeyVectorBytes);
  deal(scan, middle + 1, last, keys, above, spare);
}

void Scanner::keep(const Scan& scan, std::size_t number, const std::byte* keys,
                   std::int64_t count) {
  const std::int64_t width = scan.keys.bytes();
  const std::int64_t every = own_[number].every;
  luck_ = hash_with(luck_, static_cast<std::uint64_t>(count));
  const std::int64_t first = multiply_high(every, luck_);
  if (first >= count) return;
  const std::int64_t wanted = ceil_div(count - first, every);
  Cell& cell = scan.cells[number];
  const std::int64_t at = add_shared(cell.kept, wanted);
  const std::int64_t fitting = std::min(wanted, cell.room - at);
  if (fitting <= 0) return;
  run_.plan.isa->pack.gather(keys + first * width, one_row({fitting, every * width}), width,
                             scan.pool + cell.start + at * width);
}

std::int64_t Narrowing::pool_keys(const Quantiles& plan) {
  const std::int64_t alone = plan.nest.lines.size() == 1 ? 4 << 20 : 1 << 20;
  const std::int64_t most = (plan.grouped ? 256 << 10 : alone) / plan.of_rows.bytes();
  return std::clamp(plan.nest.members.size() / 2, kLongestHeldLine, most);
}

// Its members' numbers are listed in the spare room.
std::int64_t Narrowing::largest_sample(const Quantiles& plan) {
  return pool_keys(plan) * plan.of_rows.bytes() / 8;
}

// Each cell that is kept has slack for a selection.
std::int64_t Narrowing::pool_bytes(const Quantiles& plan) {
  return pool_keys(plan) * plan.of_rows.bytes() +
         (8 * std::min(plan.level_count, kLevelsTogether) + 4) * (cpu::kSelectionSlackBytes + 8);
}

std::int64_t Narrowing::find(std::int64_t line, Members members, Ranks& ranks) {
  begin(line, members, ranks);
  const std::int64_t tally = tally_of(run_.plan, members.count(), read(line, members));
  if (tally <= 0 || run_.executor.cancelled()) return std::min<std::int64_t>(tally, 0);
  ranks.place(run_.plan, tally);
  is_found_.fill(false);
  // Far more reads than can be needed mean that another thread is changing the input.
  for (int left = 256; !settle(ranks); --left) {
    read(line, members);
    if (left == 0 || run_.executor.cancelled()) return kSpoilt;
  }
  return tally;
}

// Takes one member from each of so many stretches of the line.
void Narrowing::begin(std::int64_t line, Members members, Ranks& ranks) {
  const std::int64_t all = members.count();
  const std::int64_t size = sample_size(run_.plan, all);
  const std::int64_t stretch = all / size;
  auto* const chosen = reinterpret_cast<std::int64_t*>(room_.spare);
  std::uint64_t luck = 0;
  for (std::int64_t i = 0; i < size; ++i) {
    luck = hash_with(luck, static_cast<std::uint64_t>(i));
    const std::int64_t member = members.range.first + i * stretch + multiply_high(stretch, luck);
    chosen[i] = members.listed != nullptr ? members.listed[member] : member;
  }
  const auto [masked, nans] =
      own_.reader.read(keys_, line, {{0, size}, chosen}, {room_.pool, room_.mask});

  // The keys of gaps come last, so the ranks are those of the sample's other keys.
  cell_count_ = 0;
  const std::int64_t valid = size - masked - nans;
  if (valid > 0) {
    ranks.place(run_.plan, valid * stretch);
    cut_around_ranks({keys_.order.least, keys_.order.greatest, size * stretch, room_.pool, size,
                      ranks.wanted(), 0},
                     kMargin);
  } else {
    add_fence(keys_.order.greatest, 8 * static_cast<double>(stretch), all);
  }
  share_out_pool();
}

void Narrowing::cut_around_ranks(const Open& open, double deviations) {
  const auto sampled = static_cast<double>(open.sampled);
  const double each = static_cast<double>(open.count) / sampled;
  // Windows of places in the sample, where -1 and its size stand for the cell's own fences.
  std::size_t windows = 0;
  double opened_at = 0;
  for (const std::int64_t rank : open.ranks) {
    const double centre = (static_cast<double>(rank - open.first) + 0.5) / each;
    const double margin = deviations * std::sqrt(centre * std::max(1 - centre / sampled, 0.0)) + 2;
    const auto from =
        std::max<std::int64_t>(static_cast<std::int64_t>(centre - margin + 1) - 1, -1);
    const auto to = std::min(static_cast<std::int64_t>(centre + margin), open.sampled);
    if (windows == 0 || centre - opened_at > margin / 2) {
      windows_[windows++] = {from, 0};
      opened_at = centre;
    }
    windows_[windows - 1].count = to - windows_[windows - 1].first;
  }

  std::int64_t* const places = places_.data();
  std::int64_t* end = places;
  for (const Range window : std::span(windows_.data(), windows)) {
    *end++ = window.first;
    *end++ = window.end();
  }
  // Threads share the dealing, but not the selection, so that is then left a smaller cell.
  constexpr std::int64_t kInnerFences = 3;
  const bool is_cut_finer = scanners_ != nullptr && windows == 1 && cell_count_ == 0;
  for (std::int64_t i = 1; is_cut_finer && i <= kInnerFences; ++i)
    *end++ = windows_[0].first + windows_[0].count * i / (kInnerFences + 1);
  std::sort(places, end);
  end = std::unique(places, end);
  const std::int64_t inner = places[0] < 0 ? 1 : 0;
  const std::int64_t outer = end[-1] == open.sampled ? 1 : 0;
  std::int64_t* const fences = fences_.data();
  fences[0] = open.least;
  fences[end - places - 1] = open.greatest;
  keys_.kernels->select(open.sample, open.sampled, room_.spare, places + inner,
                        end - places - inner - outer, fences + inner);

  for (std::int64_t i = 0; places + i != end; ++i) {
    const bool is_wanted =
        i > 0 && std::any_of(windows_.data(), windows_.data() + windows, [&](Range window) {
          return window.first < places[i] && places[i] <= window.end();
        });
    const auto gap = static_cast<double>(is_wanted ? places[i] - places[i - 1] : 0);
    add_fence(std::min(fences[i], open.greatest), (gap + 4 * std::sqrt(gap)) * each, open.count);
  }
}

// Closes a cell, which is worth keeping if it is `expected` to hold any keys. A fence that is
// repeated closes none.
void Narrowing::add_fence(std::int64_t key, double expected, std::int64_t parent) {
  if (cell_count_ > 0 && cells_[cell_count_ - 1].fence >= key) return;
  const auto room = static_cast<std::int64_t>(std::min(expected, static_cast<double>(parent)));
  cells_[cell_count_++] = {key, 0, 0, 0, room, 0, 0, parent};
}

void Narrowing::share_out_pool() {
  cells_[cell_count_++] = {};
  const std::span cells(cells_.data(), cell_count_);
  std::int64_t wanted = 0;
  for (const Cell& cell : cells) wanted += cell.room;
  const std::int64_t every = std::max<std::int64_t>(ceil_div(wanted, pool_keys(run_.plan)), 1);
  // What is left over makes it less likely that a cell overflows.
  const std::int64_t more =
      wanted > 0 ? std::min<std::int64_t>(pool_keys(run_.plan) / wanted, 4) : 0;
  std::int64_t start = 0;
  for (Cell& cell : cells) {
    if (cell.room == 0) continue;
    cell.every = every;
    cell.room = every > 1 ? cell.room / every + 1 : cell.room * more;
    cell.start = start;
    start += cell.room * keys_.bytes() + cpu::kSelectionSlackBytes;
  }
}

cpu::Gaps Narrowing::read(std::int64_t line, Members members) {
  cpu::Gaps gaps = {};
  const std::span cells(cells_.data(), cell_count_);
  // Each bracket costs a pass.
  const auto brackets = std::ranges::count(cells, 0, &Cell::every) - 1;
  const bool sifts =
      run_.plan.sift != nullptr && cells[0].every == 0 && brackets <= 5 && cell_count_ <= 12;
  const Scan scan = {
      keys_,      line, cells, sifts, !sifts && table_.build(keys_, cells) ? &table_ : nullptr,
      room_.pool, gaps};
  if (scanners_ == nullptr) own_.scan(scan, members);
  constexpr std::int64_t kMostMembersInTask = 64 << 10;
  const plan::Cut tasks =
      plan::cut(members.count(), std::min(kMostMembersInTask, members.count() / 8), kCacheLine);
  run_tasks_until_cancelled(
      run_.executor, true, scanners_ != nullptr ? tasks.count : 0, [&](std::int64_t task) {
        const Slot slot(*scanners_);
        slot.make<Scanner>(run_).scan(scan, members.piece(tasks[task].first, tasks.size));
      });
  Cell& last = cells_[cell_count_ - 1];
  last.count = members.count();
  for (const Cell& cell : cells.first(cell_count_ - 1)) last.count -= cell.count + cell.equal;
  return gaps;
}

// Finds the ranks that the last read has settled, and sets the cells for the others. Returns
// whether there are none.
bool Narrowing::settle(Ranks& ranks) {
  const std::span counted(counted_.data(), cell_count_);
  std::copy_n(cells_.begin(), cell_count_, counted.begin());
  cell_count_ = 0;
  const std::span wanted = ranks.wanted();
  std::size_t next = 0;
  std::int64_t first = 0;
  std::int64_t least = keys_.order.least;
  for (const Cell& cell : counted) {
    const std::size_t begin = next;
    while (next < wanted.size() && wanted[next] < first + cell.count) ++next;
    const std::int64_t greatest = &cell == &counted.back() ? keys_.order.greatest : cell.fence;
    std::size_t open = 0;
    for (std::size_t i = begin; i < next; ++i) {
      if (!is_found_[i]) open_ranks_[open++] = wanted[i];
    }
    const Open own = {least,
                      greatest,
                      cell.count,
                      room_.pool + cell.start,
                      std::min(cell.kept, cell.room),
                      {open_ranks_.data(), open},
                      first};
    if (open > 0 && own.sampled == cell.count) {
      for (std::size_t i = begin; i < next; ++i) places_[i - begin] = wanted[i] - first;
      keys_.kernels->select(own.sample, cell.count, room_.spare, places_.data(),
                            static_cast<std::int64_t>(next - begin), ranks.found.data() + begin);
      std::fill(is_found_.begin() + begin, is_found_.begin() + next, true);
    } else if (open > 0 && own.sampled > 0 && cell.count <= cell.parent / 4 * 3) {
      cut_around_ranks(own, kLaterMargin);
    } else if (open > 0) {
      add_fence(least, 0, cell.count);
      for (const std::int64_t fence : {std::midpoint(least, greatest), greatest})
        add_fence(fence, static_cast<double>(cell.count), 2 * cell.count);
    }
    first += cell.count + cell.equal;
    for (; next < wanted.size() && wanted[next] < first; ++next) {
      ranks.found[next] = cell.fence;
      is_found_[next] = true;
    }
    least = cell.fence;
  }
  if (cell_count_ == 0) return true;
  share_out_pool();
  return false;
}

}  // namespace tenfold::exec
