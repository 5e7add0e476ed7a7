// An ACL tensor that tenfold reads and writes in place.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "acl_exact.h"
#include "arm_compute/runtime/Tensor.h"
#include "tenfold/view.h"

namespace replaced {

namespace acl = arm_compute;

// Extents and positions are in ACL's order, the innermost first.
using Index = std::array<int, 4>;

inline int tenfold_axis(int acl_axis) { return 3 - acl_axis; }

struct Type {
  const char* name;
  acl::DataType acl_type;
  tenfold::DType dtype;
  tenfold::Quantization quantization = {};

  [[nodiscard]] bool is_quantized() const { return tenfold::size_of(dtype) == 1; }
};

template <class Visit>
void for_each_index(const Index& shape, const Visit& visit) {
  for (int w = 0; w < shape[3]; ++w)
    for (int z = 0; z < shape[2]; ++z)
      for (int y = 0; y < shape[1]; ++y)
        for (int x = 0; x < shape[0]; ++x) visit(Index{x, y, z, w});
}

class Tensor : public acl::Tensor {
 public:
  Tensor(const Type& type, const Index& shape) : dtype_(type.dtype), shape_(shape) {
    acl::TensorInfo description(acl::TensorShape(shape[0], shape[1], shape[2], shape[3]), 1,
                                type.acl_type);
    if (type.is_quantized()) {
      description.set_quantization_info(
          {static_cast<float>(type.quantization.scale), type.quantization.zero_point});
    }
    allocator()->init(description);
  }

  // Configuring a function may add padding, so this comes after it.
  void allocate() { allocator()->allocate(); }

  [[nodiscard]] const Index& shape() const { return shape_; }

  [[nodiscard]] tenfold::MutableView view() const {
    std::array<std::int64_t, 4> extents{}, strides{};
    for (std::size_t axis = 0; axis < 4; ++axis) {
      extents[3 - axis] = shape_[axis];
      strides[3 - axis] = static_cast<std::int64_t>(info()->strides_in_bytes()[axis]);
    }
    return {buffer() + info()->offset_first_element_in_bytes(), {dtype_, extents, strides}};
  }

  [[nodiscard]] Real get(const Index& at) const {
    Real value = 0;
    with_element(at, [&](const auto& element) { value = element; });
    return value;
  }

  void set(const Index& at, Real value) {
    with_element(at, [&]<class T>(T& element) { element = static_cast<T>(value); });
  }

 private:
  template <class Use>
  void with_element(const Index& at, const Use& use) const {
    void* element = ptr_to_element(acl::Coordinates(at[0], at[1], at[2], at[3]));
    switch (dtype_) {
      case tenfold::DType::kFloat32: return use(*static_cast<float*>(element));
      case tenfold::DType::kInt32: return use(*static_cast<std::int32_t*>(element));
      case tenfold::DType::kInt8: return use(*static_cast<std::int8_t*>(element));
      default: return use(*static_cast<std::uint8_t*>(element));
    }
  }

  tenfold::DType dtype_;
  Index shape_;
};

}  // namespace replaced
