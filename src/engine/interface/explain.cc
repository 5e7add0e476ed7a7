#include "engine/strategies.h"

namespace tenfold {
namespace {

std::string counted(std::int64_t count, const char* noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace

std::span<const Strategy> strategies() noexcept { return strategy::kAll; }

std::string Explanation::text() const {
  std::string text = std::string("Strategy: ") + strategy.name + ". " + strategy.description;
  if (tasks == 0) return text;
  text += packs ? "\nSmall tiles are copied or converted on their way to the kernels."
                : "\nThe kernels read the operands where they lie.";
  if (reads > 1) text += "\nThe input is read " + counted(reads, "time") + "; this is the first.";
  if (parts > 1) text += "\nEach result is merged from " + counted(parts, "part") + ", in order.";
  text += "\nThe work is " + counted(tasks, "task") +
          (parallel ? ", which threads may share" : ", on the calling thread");
  return text + ", with a workspace of " +
         counted(static_cast<std::int64_t>(workspace_bytes), "byte") + ".";
}

}  // namespace tenfold
