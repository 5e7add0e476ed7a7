#include "support/reduce/forms.h"

#include <cstdint>

namespace tenfold::test {

std::vector<Form> small_forms(DType dtype) {
  const std::int64_t size = size_of(dtype);
  const auto dense = [dtype](Dims shape) { return Layout(dtype, shape); };
  const Layout matrix = dense({21, 150});
  const std::int64_t tall = 261;
  return {
      {"one element", dense({}), {}},
      {"no axes", dense({5, 37}), {}},
      {"axes of length 1", dense({1, 40, 1, 3, 1}), {0, 2}},
      {"rows", matrix, {1}},
      {"everything", matrix, {0, 1}},
      {"cropped rows", cropped(matrix, {21, 139}), {1}},
      {"everything, cropped", cropped(matrix, {21, 139}), {0, 1}},
      {"everything, Fortran order", fortran(dense({150, 21})), {0, 1}},
      {"rows across batches", dense({3, 5, 141}), {0, 2}},
      {"rows in short pieces", cropped(dense({5, 23, 9}), {5, 22, 7}), {1, 2}},
      {"rows in strided pieces",
       spaced(cropped(dense({2, 3, 20, 6}), {2, 3, 19, 5}), size),
       {0, 2, 3}},
      {"rows of every fourth", spaced(dense({3, 300}), 3 * size), {1}},
      {"columns", matrix, {0}},
      {"cropped columns", cropped(matrix, {21, 139}), {0}},
      {"batched columns", dense({3, 19, 70}), {1}},
      {"slabs of columns", dense({13, 3, 67}), {1}},
      {"slabs in cropped batches", cropped(dense({2, 8, 2, 65}), {2, 7, 2, 64}), {2}},
      {"slabs under a reduced axis", dense({2, 5, 3, 65}), {0, 2}},
      {"slabs too narrow for a call", dense({41, 3, 7}), {1}},
      {"columns under two axes", cropped(dense({5, 8, 70}), {5, 7, 70}), {0, 1}},
      {"columns, Fortran order", fortran(matrix), {1}},
      {"short rows", dense({301, 3}), {1}},
      {"cropped short rows", cropped(dense({301, 8}), {301, 5}), {1}},
      {"everything, in short rows", cropped(dense({301, 4}), {301, 3}), {0, 1}},
      {"narrow columns", dense({tall, 3}), {0}},
      {"batched narrow columns", dense({3, tall, 2}), {1}},
      {"narrow columns in cropped slabs", cropped(dense({3, tall + 2, 3}), {3, tall, 3}), {0, 1}},
      {"cropped narrow columns", cropped(dense({tall, 4}), {tall, 3}), {0}},
      {"long axis outside tiny loops", dense({501, 3, 2}), {0, 2}},
      {"long axis outside tiny loops, kept last", dense({201, 2, 3, 2}), {0, 2}},
      {"long axis outside strided tiny loops", spaced(dense({501, 3, 2}), size), {0, 2}},
      {"tiny reduced loop in a wide row", dense({33, 70, 3}), {0, 2}},
      {"tiny reduced loop in a cropped row", cropped(dense({33, 5, 6}), {33, 5, 5}), {0, 2}},
      {"two tiny reduced loops", dense({35, 2, 3, 2, 3}), {0, 2, 4}},
      {"two tiny reduced loops, kept last", dense({34, 3, 2, 2, 3, 2}), {0, 2, 4}},
      {"tiny reduced loop, reversed", reversed(dense({41, 4, 3}), 2), {0, 2}},
      {"tiny reduced loop, swapped", swapped(dense({41, 4, 3})), {0, 2}},
      {"interleaved, reduced last", dense({3, 4, 5, 3, 2, 7}), {1, 3, 5}},
      {"interleaved, kept last", dense({3, 4, 5, 3, 2, 7}), {0, 2, 4}},
      {"strided rows", spaced(matrix, size), {1}},
      {"strided columns", spaced(matrix, 2 * size), {0}},
      {"unaligned rows", spaced(matrix, 1), {1}},
      {"unaligned columns", spaced(matrix, 1), {0}},
      {"reversed rows", reversed(matrix, 1), {1}},
      {"reversed columns", reversed(matrix, 0), {0}},
      {"columns in reverse order", reversed(matrix, 1), {0}},
      {"reversed narrow columns", reversed(dense({tall, 3}), 0), {0}},
      {"everything, half reversed", reversed(matrix, 0), {0, 1}},
      {"everything, reversed", reversed(reversed(matrix, 0), 1), {0, 1}},
      {"zero stride, reduced", repeated(matrix, 1), {1}},
      {"zero stride, kept", repeated(matrix, 0), {1}},
      {"zero stride, among others", repeated(matrix, 0), {0, 1}},
      {"overlapping windows", Layout(dtype, {40, 150}, {size, size}), {1}},
      {"swapped rows", swapped(matrix), {1}},
      {"swapped columns", swapped(matrix), {0}},
      {"swapped short rows", swapped(dense({301, 3})), {1}},
      {"swapped narrow columns", swapped(dense({tall, 3})), {0}},
  };
}

std::vector<Form> large_forms(DType dtype) {
  const auto dense = [dtype](Dims shape) { return Layout(dtype, shape); };
  const std::int64_t part = (128 << 10) / size_of(dtype);
  const std::int64_t n = 2 * part + part / 4 + 3;  // two parts and a ragged third
  return {
      {"one split row", dense({n}), {0}},
      {"split rows", dense({2, part + 131}), {1}},
      {"split columns", dense({n / 300, 300}), {0}},
      {"split narrow columns", dense({n / 3, 3}), {0}},
      {"split across batches", dense({n / 280, 2, 150}), {0, 2}},
      {"split outside tiny loops", dense({n / 6, 3, 2}), {0, 2}},
      {"split outside strided tiny loops", spaced(dense({n / 6, 3, 2}), size_of(dtype)), {0, 2}},
      {"split outside a wide row of tiny loops", dense({n / 135, 45, 3}), {0, 2}},
      {"many tiny reduced loops", dense({33, n / 99, 3}), {0, 2}},
      {"split in Fortran order", fortran(dense({211, n / 211})), {0, 1}},
      {"split and packed", reversed(swapped(dense({n})), 0), {0}},
      {"split in short pieces", cropped(dense({n / 7, 9}), {n / 7, 7}), {0, 1}},
      {"rows long enough to be quartered", dense({5, part / 4 + 77}), {1}},
      {"many rows", dense({n / 150, 150}), {1}},
      {"many short rows", dense({n / 11, 11}), {1}},
      {"many slabs of columns", dense({n / 195, 3, 65}), {1}},
      {"many columns", dense({19, n / 19}), {0}},
  };
}

std::vector<Form> all_forms(DType dtype) {
  std::vector<Form> forms = small_forms(dtype);
  for (const Form& form : large_forms(dtype)) forms.push_back(form);
  return forms;
}

}  // namespace tenfold::test
