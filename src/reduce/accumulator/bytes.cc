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

namespace tenfold {
namespace {

constexpr std::string_view kMagic = "tenfold accumulator ";

[[noreturn]] void refuse_damaged() {
  throw Error(fail(StatusCode::kInvalidArgument, "Accumulator", "the state is damaged"));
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
  void put(const T&... values) {
    (append(std::as_bytes(std::span(&values, 1))), ...);
  }
  template <class Range>
  void put_list(const Range& values) {
    put(std::uint64_t{values.size()});
    append(std::as_bytes(std::span(values)));
  }
  void put_scalar(const std::optional<Scalar>& value) {
    put(value ? value->dtype() : DType::kOpaque);
    if (value) append({static_cast<const std::byte*>(value->data()), 16});
  }
  void append(std::span<const std::byte> more) {
    bytes.insert(bytes.end(), more.begin(), more.end());
  }

  std::vector<std::byte> bytes;
};

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <class T>
  T get() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }
  bool get_flag() { return get<std::uint8_t>() != 0; }
  template <class T>
  std::vector<T> get_list() {
    const auto count = get<std::uint64_t>();
    if (count > rest_.size() / sizeof(T)) refuse_damaged();
    std::vector<T> values(count);
    std::ranges::copy(take(count * sizeof(T)), std::as_writable_bytes(std::span(values)).begin());
    return values;
  }
  std::optional<Scalar> get_scalar() {
    const auto dtype = get<DType>();
    if (dtype == DType::kOpaque) return std::nullopt;
    Reader value(take(16));
    switch (dtype) {
      case DType::kInt64: return value.get<std::int64_t>();
      case DType::kUInt64: return value.get<std::uint64_t>();
      case DType::kFloat16: return value.get<Float16>();
      case DType::kBFloat16: return value.get<BFloat16>();
      case DType::kFloat32: return value.get<float>();
      case DType::kFloat64: return value.get<double>();
      case DType::kComplex64: return value.get<std::complex<float>>();
      case DType::kComplex128: return value.get<std::complex<double>>();
      default: refuse_damaged();
    }
  }
  std::span<const std::byte> take(std::size_t count) {
    if (count > rest_.size()) refuse_damaged();
    return std::exchange(rest_, rest_.subspan(count)).first(count);
  }

 private:
  std::span<const std::byte> rest_;
};

// Returns what lies between the version and the checksum.
std::span<const std::byte> checked_body(std::span<const std::byte> bytes) {
  const std::string_view text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  const std::size_t end = text.find('\n');
  if (!text.starts_with(kMagic) || end > 64 || bytes.size() < end + 9) refuse_damaged();
  const std::string_view theirs = text.substr(kMagic.size(), end - kMagic.size());
  if (theirs != version()) {
    throw Error(fail(StatusCode::kInvalidArgument, "Accumulator",
                     "this is version %s of tenfold, and the state comes from another", version()));
  }
  const auto checked = bytes.first(bytes.size() - 8);
  if (Reader(bytes.last(8)).get<std::uint64_t>() != checksum_of(checked)) refuse_damaged();
  return checked.subspan(end + 1);
}

}  // namespace

std::vector<std::byte> Accumulator::State::serialized_options() const {
  Writer out;
  out.put_list(ops_);
  out.put(options_.keepdims, options_.last, options_.exact, options_.truncate, options_.ord,
          options_.ddof, options_.dtype.has_value(), options_.dtype.value_or(DType::kBool));
  out.put_scalar(options_.initial);
  out.put_scalar(options_.fill_value);
  out.put(groups_.has_value());
  if (groups_) {
    out.put(groups_->count);
    out.put_scalar(groups_->fill_value);
  }
  return std::move(out.bytes);
}

std::vector<std::byte> Accumulator::State::serialize() const {
  Writer out;
  out.bytes.reserve(state_bytes() + 4096);
  for (const std::string_view text :
       {kMagic, std::string_view(version()), std::string_view("\n")}) {
    out.append(std::as_bytes(std::span(text)));
  }
  out.append(serialized_options());
  out.put(axes_.is_all());
  out.put_list(axes_.listed());
  out.put(pieces_.has_value());
  if (pieces_) {
    out.put(pieces_->dtype, pieces_->weighted);
    out.put_list(pieces_->shape);
    out.put_list(pieces_->whole);
    out.put(extent_.elements, extent_.begin, extent_.end, extent_.next, extent_.anchored);
    for (const exec::Store& totals : totals_) {
      const auto [slots, digits] = totals.states.flattened();
      out.put_list(slots);
      out.put_list(digits);
      out.put_list(totals.counts);
      out.put_list(totals.sizes);
    }
  }
  out.put(checksum_of(out.bytes));
  return std::move(out.bytes);
}

Accumulator::State Accumulator::State::deserialize(std::span<const std::byte> bytes) {
  Reader in(checked_body(bytes));
  const auto ops = in.get_list<Op>();
  ReduceOptions options;
  options.keepdims = in.get_flag();
  options.last = in.get_flag();
  options.exact = in.get_flag();
  options.truncate = in.get_flag();
  options.ord = in.get<NormOrder>();
  options.ddof = in.get<double>();
  const bool has_dtype = in.get_flag();
  if (const auto dtype = in.get<DType>(); has_dtype) options.dtype = dtype;
  options.initial = in.get_scalar();
  options.fill_value = in.get_scalar();
  std::optional<Groups> groups;
  if (in.get_flag()) groups = {in.get<std::int64_t>(), in.get_scalar()};
  const bool all_axes = in.get_flag();
  const auto axes = in.get_list<std::int64_t>();
  State state(ops, all_axes ? Axes::all() : Axes(axes), options, groups);
  if (!in.get_flag()) return state;

  const Pieces pieces = {in.get<DType>(), in.get_flag(), in.get_list<std::int64_t>(),
                         in.get_list<std::int64_t>()};
  state.extent_ = {in.get<std::int64_t>(), in.get<std::int64_t>(), in.get<std::int64_t>(),
                   in.get<std::int64_t>(), in.get_flag()};
  state.totals_ = state.empty_totals(pieces);
  for (exec::Store& totals : state.totals_) {
    const bool fit = totals.states.assign({in.get_list<std::byte>(), in.get_list<std::int64_t>()});
    auto counts = in.get_list<std::int64_t>();
    auto sizes = in.get_list<std::int64_t>();
    // Two builds may have one version and yet other states.
    if (!fit || counts.size() != totals.counts.size() || sizes.size() != totals.sizes.size())
      refuse_damaged();
    totals.counts = std::move(counts);
    totals.sizes = std::move(sizes);
  }
  state.pieces_ = pieces;
  return state;
}

}  // namespace tenfold
