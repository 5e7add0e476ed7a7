// All that a call's plan may depend on, as a short list of words: the function, the layouts of the
// arrays, and the values of the other arguments.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "numpy_api.h"

namespace tenfold::python {

class CallKey {
 public:
  // `values` and `keywords` are those of a vectorcall.
  CallKey(PyObject* function, std::span<PyObject* const> values, PyObject* keywords);

  // False if it is too long, or if an argument could change and leave the words as they are.
  [[nodiscard]] bool usable() const { return usable_; }
  [[nodiscard]] std::span<const std::uint64_t> words() const { return words_.all(); }
  [[nodiscard]] std::uint64_t hash() const { return hash_ * 0x9E3779B97F4A7C15; }
  [[nodiscard]] std::span<PyObject* const> arrays() const { return arrays_.all(); }
  // The words name these by address, so whoever keeps the words must keep them alive.
  [[nodiscard]] std::span<PyObject* const> named() const { return named_.all(); }

 private:
  template <class T, std::size_t kMost>
  struct List {
    [[nodiscard]] std::span<const T> all() const { return {items.data(), count}; }

    std::array<T, kMost> items;
    std::size_t count = 0;
  };

  template <class T, std::size_t kMost>
  void append(List<T, kMost>& list, T item);
  void add_word(std::int64_t word);
  void add_address(PyObject* object);
  void add_integer(PyObject* integer);
  void add_array(PyObject* array);
  void add_value(PyObject* value);

  List<std::uint64_t, 64> words_;
  List<PyObject*, 5> arrays_;
  List<PyObject*, 24> named_;
  std::uint64_t hash_ = 0;
  bool usable_ = true;
};

}  // namespace tenfold::python
