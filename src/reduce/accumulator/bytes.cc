// An Accumulator as bytes: the library's version, the options, the pieces' states and a checksum.
// Only the version is meant to be read by another release.
#include <algorithm>
#include <cstring>
#include <string_view>
#include <utility>

#include "core/errors.h"
#include "core/hash.h"
#include "reduce/accumulator/state.h"
#include "tenfold/runtime.h"

namespace tenfold::ops {
namespace {

constexpr std::string_view kMagic = "tenfold accumulator ";

[[noreturn]] void refuse_damaged() {
  throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName, "the state is damaged"));
}

std::uint64_t checksum_of(std::span<const std::byte> bytes) {
  std::uint64_t sum = bytes.size();
  for (std::size_t at = 0; at < bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[at], std::min<std::size_t>(8, bytes.size() - at));
    sum = hash_with(sum, word);
  }
  return sum;
}

class Writer {
 public:
  template <class... T>
  void operator()(const T&... values) {
    (put(values), ...);
  }
  void append(std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }

  std::vector<std::byte> bytes;

 private:
  template <class T>
  void put(const T& value) {
    append(std::as_bytes(std::span(&value, 1)));
  }
  template <class T>
  void put(const std::vector<T>& values) {
    put(std::uint64_t{values.size()});
    append(std::as_bytes(std::span(values)));
  }
  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  void put(const Scalar& value) {
    put(value.dtype());
    append({static_cast<const std::byte*>(value.data()), 16});
  }
};

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class... T>
  void operator()(T&... values) {
    (get(values), ...);
  }
  template <class T>
  T next() {
    T value;
    get(value);
    return value;
  }

 private:
  template <class T>
  void get(T& value) {
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
  }
  void get(bool& value) { value = next<std::uint8_t>() != 0; }
  template <class T>
  void get(std::vector<T>& values) {
    const auto count = next<std::uint64_t>();
    if (count > rest_.size() / sizeof(T)) refuse_damaged();
    values.resize(count);
    std::ranges::copy(take(count * sizeof(T)), std::as_writable_bytes(std::span(values)).begin());
  }
  template <class T>
  void get(std::optional<T>& value) {
    if (next<bool>()) value = next<T>();
  }
  void get(std::optional<Scalar>& value) {
    if (next<bool>()) value = next_scalar();
  }
  Scalar next_scalar() {
    const auto dtype = next<DType>();
    Reader value(take(16));
    switch (dtype) {
      case DType::kInt64: return value.next<std::int64_t>();
      case DType::kUInt64: return value.next<std::uint64_t>();
      case DType::kFloat16: return value.next<Float16>();
      case DType::kBFloat16: return value.next<BFloat16>();
      case DType::kFloat32: return value.next<float>();
      case DType::kFloat64: return value.next<double>();
      case DType::kComplex64: return value.next<std::complex<float>>();
      case DType::kComplex128: return value.next<std::complex<double>>();
      default: refuse_damaged();
    }
  }
  std::span<const std::byte> take(std::size_t count) {
    if (count > rest_.size()) refuse_damaged();
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

  std::span<const std::byte> rest_;
};

// These two show the same fields to a Writer and to a Reader.
void stream_options(auto& stream, auto& state) {
  auto& options = state.options;
  stream(state.ops, state.groups, options.keepdims, options.last, options.exact, options.truncate,
         options.ord, options.ddof, options.dtype, options.initial, options.fill_value);
}

void stream_pieces(auto& stream, auto& pieces, auto& extent) {
  stream(pieces.dtype, pieces.weighted, pieces.shape, pieces.whole);
  stream(extent.elements, extent.begin, extent.end, extent.next, extent.anchored);
}

// Returns what lies between the version and the checksum.
std::span<const std::byte> checked_body(std::span<const std::byte> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::size_t end = text.find('\n');
  if (!text.starts_with(kMagic) || end > 64 || bytes.size() < end + 9) refuse_damaged();
  const std::string_view theirs = text.substr(kMagic.size(), end - kMagic.size());
  if (theirs != version()) {
    throw Error(fail(StatusCode::kInvalidArgument, kAccumulatorName,
                     "this is version %s of tenfold, and the state comes from another", version()));
  }
  const auto checked = bytes.first(bytes.size() - 8);
  if (Reader(bytes.last(8)).next<std::uint64_t>() != checksum_of(checked)) refuse_damaged();
  return checked.subspan(end + 1);
}

}  // namespace

bool Accumulation::has_options_of(const Accumulation& other) const {
  Writer own;
  Writer theirs;
  stream_options(own, *this);
  stream_options(theirs, other);
  return own.bytes == theirs.bytes;
}

std::vector<std::byte> Accumulation::serialize() const {
  Writer out;
  out.bytes.reserve(state_bytes() + 4096);
  for (const std::string_view text :
       {kMagic, std::string_view(version()), std::string_view("\n")}) {
    out.append(std::as_bytes(std::span(text)));
  }
  stream_options(out, *this);
  out(axes.is_all(), std::vector(axes.listed().begin(), axes.listed().end()), pieces.has_value());
  if (pieces) stream_pieces(out, *pieces, extent);
  for (const exec::Store& store : totals) {
    const exec::StoredStates::Flat flat = store.states.flattened();
    out(flat.slots, flat.digits, store.counts, store.sizes);
  }
  out(checksum_of(out.bytes));
  return std::move(out.bytes);
}

void Accumulation::deserialize(std::span<const std::byte> bytes) {
  Reader in(checked_body(bytes));
  stream_options(in, *this);
  check(options);
  const bool all_axes = in.next<bool>();
  const auto listed = in.next<std::vector<std::int64_t>>();
  axes = all_axes ? Axes::all() : Axes(listed);
  if (!in.next<bool>()) return;

  stream_pieces(in, pieces.emplace(), extent);
  totals = empty_totals(*pieces);
  for (exec::Store& store : totals) {
    const std::pair lengths(store.counts.size(), store.sizes.size());
    exec::StoredStates::Flat flat;
    in(flat.slots, flat.digits, store.counts, store.sizes);
    // Two builds may have one version and yet other states.
    if (!store.states.assign(std::move(flat)) ||
        lengths != std::pair(store.counts.size(), store.sizes.size()))
      refuse_damaged();
  }
}

}  // namespace tenfold::ops
