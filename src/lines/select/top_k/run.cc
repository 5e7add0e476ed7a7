#include "lines/select/top_k/run.h"

#include "engine/scratch.h"
#include "engine/tasks.h"
#include "lines/select/top_k/run_shortlist.h"

namespace tenfold::exec {
namespace {

constexpr std::int64_t kResultsAtOnce = 2048;
constexpr std::int64_t kMostAbreast = 32;

// The candidates that one part of a line leaves for the others: their number, keys and members.
class StoredPart {
 public:
  static std::int64_t bytes(const TopK& plan) {
    return round_up(8 + 2 * plan.k * plan.keys.bytes(), kCacheLine);
  }

  StoredPart(const TopK& plan, std::byte* parts, std::int64_t line, std::int64_t part)
      : width_(plan.keys.bytes()),
        k_(plan.k),
        data_(parts + (line * plan.part_cut.count + part) * bytes(plan)) {}

  [[nodiscard]] cpu::Candidates load() const {
    return {data_ + 8, data_ + 8 + k_ * width_, integer_at(data_, 0)};
  }
  void store(const cpu::Candidates& found) const {
    std::memcpy(data_, &found.count, 8);
    std::copy_n(found.keys, found.count * width_, load().keys);
    std::copy_n(found.members, found.count * width_, load().members);
  }

 private:
  std::int64_t width_;
  std::int64_t k_;
  std::byte* data_;
};

// What a task keeps in its slot.
struct TopKBuffers {
  TopKBuffers(const TopK& plan, Carver& carver)
      : reader(carver.take<KeyReader>(1)),
        offsets(carver.take<std::int64_t>(kResultsAtOnce)),
        turned(carver.take<std::int64_t>(kResultsAtOnce)),
        values(carver.take(8 * kResultsAtOnce)),
        members(carver.take<std::int64_t>(std::max(plan.k, kResultsAtOnce))) {
    std::int64_t key_bytes = plan.chunk * plan.keys.bytes();
    std::int64_t packed_bytes = plan.together * key_bytes;
    if (plan.in_lanes) {
      key_bytes = packed_bytes = LaneTile(plan.keys, plan.chunk, plan.nest.lines.size()).bytes;
      entries = carver.take(2 * plan.k * cpu::kKeyVectorBytes);
    } else {
      for (auto& own : std::span(shortlists.data(), static_cast<std::size_t>(plan.abreast())))
        own.emplace(plan.keys, plan.k, plan.chunk, carver);
    }
    keys = carver.take(key_bytes + cpu::kKeyVectorBytes);
    packed = {carver.take(packed_bytes), carver.take(plan.masked ? packed_bytes / 4 : 0)};
  }

  KeyReader* reader;
  std::int64_t* offsets;
  std::int64_t* turned;  // members, in the order of the results
  std::byte* values;
  std::int64_t* members;
  std::array<std::optional<Shortlist>, kMostAbreast> shortlists;
  std::byte* entries = nullptr;
  std::byte* keys;
  KeyRoom packed;
};

class TopKTask {
 public:
  TopKTask(const TopKRun& run, Carver carver)
      : run_(run),
        plan_(run.plan),
        keys_(plan_.keys),
        room_(plan_, carver),
        reader_(*new (room_.reader) KeyReader(plan_, run.data)),
        all_{{0, plan_.nest.members.size()}},
        lookout_(run.executor, 64) {}

  void in_lanes(Range lines) {
    const LaneTile shape(keys_, all_.count(), plan_.nest.lines.size());
    for (Range tile = {lines.first, 0}; tile.end() < lines.end();) {
      tile = reader_.tile(lines.piece(tile.end(), lines.count), shape.lines);
      cpu::LaneBlocks blocks = shape.blocks(room_.keys, tile.count);
      blocks.padded = blocks.members;
      keys_.kernels->spread(keys_.order, reader_.source_across(keys_, tile, all_, room_.packed),
                            blocks, true, nullptr);
      keys_.kernels->least_in_lanes(blocks, plan_.k, room_.entries);
      for (const Range ranks : Range{0, plan_.k}.pieces(kResultsAtOnce / tile.count)) {
        for (std::int64_t i = 0; i < ranks.count; ++i) {
          keys_.kernels->pick(blocks, ranks.first + i, room_.values);
          plan_.isa->pack.convert(keys_.dtype, room_.values, DType::kInt64,
                                  reinterpret_cast<std::byte*>(room_.members + i * tile.count),
                                  tile.count);
        }
        write(tile, ranks, room_.members, false);
      }
    }
  }

  void in_rows(Range lines) {
    const std::int64_t most =
        std::clamp<std::int64_t>(kResultsAtOnce / plan_.k, 1, plan::kMostLinesAtOnce);
    for (const Range tile : lines.pieces(most)) {
      for (const Range some : tile.pieces(plan_.together)) {
        const bool in_time = offer(some, all_.range, [&](Shortlist& found, std::int64_t line) {
          list_members(found, line, room_.members + (line - tile.first) * plan_.k);
        });
        if (!in_time) return;
      }
      write_rows(tile);
    }
  }

  void find_part(Range lines, std::int64_t part, std::byte* parts) {
    offer(lines, plan_.part_cut[part], [&](Shortlist& found, std::int64_t line) {
      StoredPart(plan_, parts, line, part).store(found.finish());
    });
  }

  void join_parts(std::int64_t line, std::byte* parts) {
    shortlist(0).clear();
    for (std::int64_t part = 0; part < plan_.part_cut.count; ++part)
      shortlist(0).append(StoredPart(plan_, parts, line, part).load());
    list_members(shortlist(0), line, room_.members);
    write_rows({line, 1});
  }

 private:
  // Lines of one chunk take turns at one list.
  Shortlist& shortlist(std::int64_t row) {
    return *room_.shortlists[static_cast<std::size_t>(plan_.abreast() > 1 ? row : 0)];
  }

  // Shows each line's list to `use` once it is complete. Returns false on cancellation.
  template <class Use>
  bool offer(Range lines, Range members, const Use& use) {
    const KeyRoom room = {plan_.together > 1 ? room_.packed.elements : room_.keys,
                          room_.packed.mask};
    for (const Range chunk : members.pieces(plan_.chunk)) {
      const cpu::KeySource source = reader_.source_along(keys_, lines, {chunk}, room);
      for (std::int64_t row = 0; row < lines.count; ++row) {
        Shortlist& own = shortlist(row);
        if (chunk.first == members.first) own.clear();
        KeyReader::read_row(keys_, source, row, room_.keys);
        own.offer(room_.keys, chunk);
        if (chunk.end() == members.end()) use(own, lines.first + row);
      }
      if (lookout_.sees_cancellation()) return false;
    }
    return true;
  }

  // What has the last key fills up a list that is too short: first what is kept, and then the rest.
  void list_members(Shortlist& found, std::int64_t line, std::int64_t* members) {
    std::int64_t count = found.list_members(*plan_.isa, plan_.sorted, members);
    constexpr std::int64_t kPiece = 256;
    for (const bool wants_kept : {true, false}) {
      for (std::int64_t done = 0; done < all_.count() && count < plan_.k; done += kPiece) {
        // These buffers are idle now, and the packed ones may hold other lines.
        const KeyRoom idle = {room_.values, room_.values + 8 * kResultsAtOnce - kPiece};
        const cpu::KeySource source =
            reader_.source_along(keys_, {line, 1}, all_.piece(done, kPiece), idle);
        KeyReader::read_row(keys_, source, 0, idle.elements);
        plan_.isa->pack.convert(keys_.dtype, idle.elements, DType::kInt64,
                                reinterpret_cast<std::byte*>(room_.offsets), source.length);
        for (std::int64_t i = 0; i < source.length && count < plan_.k; ++i) {
          const bool is_kept =
              !plan_.masked || (source.mask.data[i] == std::byte{0}) == plan_.inverts_mask;
          if (room_.offsets[i] == keys_.last() && is_kept == wants_kept)
            members[count++] = done + i;
        }
        if (lookout_.sees_cancellation()) break;
      }
    }
    std::fill(members + count, members + plan_.k, 0);  // only a cancelled run leaves any
  }

  void write_rows(Range lines) {
    for (const Range ranks : Range{0, plan_.k}.pieces(kResultsAtOnce))
      write(lines, ranks, room_.members + ranks.first, true);
  }

  // Where each of the members lies in the input. `starts` gives the offset of each one's line.
  void list_offsets(const cpu::Grid& starts, const std::int64_t* members) const {
    const auto list = [&, offsets = room_.offsets](auto column, auto member) {
      const cpu::Grid grid = starts;  // a copy that stores cannot alias
      for (std::int64_t row = 0, i = 0; row < grid.rows.count; ++row) {
        for (std::int64_t j = 0, start = grid.rows[row]; j < grid.columns.count; ++j, ++i)
          offsets[i] = start + column(j) + member(members[i]);
      }
    };
    const Positions columns = starts.columns;
    const std::int64_t stride = plan_.nest.members.innermost().stride[plan::kInput];
    const auto evenly = [stride](std::int64_t member) { return member * stride; };
    if (plan_.nest.members.rank() > 1) {
      list([columns](std::int64_t j) { return columns[j]; },
           [this](std::int64_t member) { return reader_.offset_of(plan::kInput, member); });
    } else if (columns.listed != nullptr) {
      list([columns](std::int64_t j) { return columns.listed[j]; }, evenly);
    } else {
      list([columns](std::int64_t j) { return j * columns.stride; }, evenly);
    }
  }

  // `members` has a row for each line, or else for each rank.
  void write(Range lines, Range ranks, const std::int64_t* members, bool by_line) {
    const Stretch starts = reader_.locate(plan::kInput, lines);
    // Results that lie side by side in the output are written a rank at a time.
    const auto [run, apart] = plan_.nest.lines.innermost();
    const bool turns = by_line && std::min(lines.count, run) >= 8 &&
                       std::abs(apart[plan::kFirstOutput]) < std::abs(plan_.strides[0]);
    const bool lists_lines = by_line && !turns;
    const auto grid_of = [lists_lines](Positions of_lines, Positions of_ranks) {
      return lists_lines ? cpu::Grid{of_lines, of_ranks} : cpu::Grid{of_ranks, of_lines};
    };
    if (turns) {
      plan_.isa->pack.gather(reinterpret_cast<const std::byte*>(members),
                             {{ranks.count, 8}, {lines.count, 8 * ranks.count}}, 8,
                             reinterpret_cast<std::byte*>(room_.turned));
      members = room_.turned;
    }
    list_offsets(grid_of(starts.positions, {ranks.count, 0}), members);
    const Encoding stored = plan_.nest.stored[plan::kInput];
    Transfer(*plan_.isa, stored, stored.dtype)
        .read(reader_.start_of(plan::kInput) + starts.origin,
              one_row({lines.count * ranks.count, 0, room_.offsets}), room_.values);

    const auto put = [&](std::size_t out, const std::byte* dense, DType dtype) {
      const Stretch where = reader_.locate(plan::kFirstOutput + out, lines);
      const Positions along = {ranks.count, plan_.strides[out]};
      Transfer(*plan_.isa, plan_.outs[out], dtype)
          .write(dense, run_.outs[out] + where.origin + ranks.first * along.stride,
                 grid_of(where.positions, along));
    };
    put(0, room_.values, stored.dtype);
    put(1, reinterpret_cast<const std::byte*>(members), DType::kInt64);
  }

  const TopKRun& run_;
  const TopK& plan_;
  const KeyPlan& keys_;
  TopKBuffers room_;
  KeyReader& reader_;
  Members all_;
  Lookout lookout_;
};

}  // namespace

void TopK::choose_chunks() {
  const std::int64_t lines = nest.lines.size();
  const std::int64_t length = nest.members.size();
  // A lane pays for each of the k with every member, and a row has a cost of its own. Measured on
  // Zen 3.
  constexpr std::int64_t kMostBytesInLane = 13'600;
  in_lanes = !masked && lines >= 4 && length <= kMostBytesInLane / keys.bytes() / (k + 8);

  chunk =
      in_lanes
          ? length
          : std::min(length, std::clamp<std::int64_t>(16 * k, (16 << 10) / keys.bytes(), 64 << 10));
  together = 1;
  if (!in_lanes) {
    // Neighbours share their cache lines, so each chunk is packed for several of them.
    const std::int64_t shorter = std::min(chunk, std::max<std::int64_t>(16 * k, 512));
    // Few lines must still make several tasks, unless they are long enough to be cut into parts.
    const std::int64_t share =
        length >= (128 << 10) ? lines : std::min(lines, std::max<std::int64_t>(lines / 4, 8));
    together =
        std::min({share, kMostAbreast, lines_packed_together(nest, shorter, keys.bytes(), false)});
    if (together > 1 && together * length * keys.bytes() > kPackedLinesBytes) {
      together = std::max<std::int64_t>(
          std::min(together, kPackedLinesBytes / 2 / shorter / keys.bytes()), 2);
      chunk = shorter;
    } else if (together > 1) {
      chunk = length;
    }
  }
}

void TopK::schedule() {
  constexpr std::int64_t kEnoughTasks = 128;
  const std::int64_t lines = nest.lines.size();
  const std::int64_t length = nest.members.size();
  choose_chunks();
  const plan::LineWork work(lines, length + 8 * std::min(k, plan::LineWork::kMostInTask),
                            keys.bytes() / 2);
  parallel = work.parallel;
  line_cut = plan::cut(lines, work.in_task / work.of_line, in_lanes ? 32 : together);

  constexpr std::int64_t kMostPartsBytes = plan::kMaxWorkspaceBytes / 5;
  std::int64_t parts =
      std::min(kEnoughTasks / ceil_div(lines, together),
               length / 16 / std::max<std::int64_t>(k, 4096 / std::min<std::int64_t>(together, 4)));
  if (together > 1) parts = std::min(parts, kMostPartsBytes / lines / StoredPart::bytes(*this));
  part_cut = plan::cut(length, ceil_div(length, std::max<std::int64_t>(parts, 1)), kCacheLine);
  parts_bytes =
      part_cut.count > 1 ? lines * part_cut.count * StoredPart::bytes(*this) + kCacheLine : 0;

  Carver carver;
  const TopKBuffers measured(*this, carver);
  slots = plan::scratch_slots(
      carver.used(),
      parallel ? std::max(line_cut.count, parts_bytes > 0 ? lines * part_cut.count : 1) : 1,
      std::max(plan::kMaxWorkspaceBytes / 4 * 3, 4 * carver.used()));
}

void run_top_k(const TopKRun& run, std::byte* workspace) {
  const TopK& plan = run.plan;
  const Scratch slots(plan.slots, workspace + plan.parts_bytes, run.executor);
  const auto run_each = [&](bool parallel, std::int64_t count, const auto& use) {
    return run_tasks_until_cancelled(run.executor, parallel, count, [&](std::int64_t number) {
      const Slot slot(slots);
      TopKTask task(run, Carver(slot.data()));
      use(task, number);
    });
  };
  const std::int64_t lines = plan.nest.lines.size();
  const std::int64_t threads = plan.parts_bytes > 0 ? run.executor.concurrency() : 1;
  const std::int64_t bundles = ceil_div(lines, plan.together);
  if (threads <= 1 || bundles >= 8 * threads) {
    run_each(plan.parallel, plan.line_cut.count, [&](TopKTask& task, std::int64_t number) {
      plan.in_lanes ? task.in_lanes(plan.line_cut[number]) : task.in_rows(plan.line_cut[number]);
    });
    return;
  }
  std::byte* const parts = aligned(workspace);
  const std::int64_t each = plan.part_cut.count;
  const bool found = run_each(true, bundles * each, [&](TopKTask& task, std::int64_t number) {
    task.find_part(Range{0, lines}.piece(number / each * plan.together, plan.together),
                   number % each, parts);
  });
  if (found && !run.executor.cancelled())
    run_each(true, lines, [&](TopKTask& task, std::int64_t line) { task.join_parts(line, parts); });
}

}  // namespace tenfold::exec
