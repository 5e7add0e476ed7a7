// Uses what the examples do not: the parts that allocate and throw, across the library's boundary.
#include <tenfold/tenfold.h>

#include <array>
#include <cstdio>

namespace {

bool throws_its_own_error(const tenfold::View& table) {
  try {
    tenfold::sum(table, {2});
  } catch (const tenfold::Error& error) {
    return error.code() == tenfold::StatusCode::kInvalidAxis;
  }
  return false;
}

}  // namespace

int main() {
  const std::array<float, 4> values = {1, 2, 3, 4};
  const tenfold::View table = tenfold::view(values.data(), {2, 2});
  tenfold::Accumulator total(tenfold::Op::kSum, tenfold::Axes::all());
  total.update(table);
  total.merge(tenfold::Accumulator::deserialize(total.serialize()));
  std::printf("tenfold %s on %s\n", tenfold::version(), *tenfold::active_isa());
  return total.result().item<float>() == 20 && throws_its_own_error(table) ? 0 : 1;
}
