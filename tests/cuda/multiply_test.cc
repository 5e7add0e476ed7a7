// multiply gives the bits of the CPU.
#include "cuda/device.h"
#include "support/values.h"

namespace tenfold::test {
namespace {

class GpuMultiply : public DeviceTest {
 protected:
  static Tensor on_cpu(const Tensor& a, const Tensor& b, const Layout& out,
                       const PointwiseOptions& options) {
    Tensor result(out);
    EXPECT_TRUE(
        succeeds(run_plan(plan_pointwise(BinaryOp::kMultiply, a.layout(), b.layout(), out, options),
                          PointwiseArgs{a.view(), b.view(), result.view()}, PoolExecutor())));
    return result;
  }

  void check(const Layout& of_a, const Layout& of_b, bool dense = true) {
    SCOPED_TRACE(describe(of_a) + " by " + describe(of_b));
    const Values values = random_.one_in(3) ? Values::kRawBits : Values::kGeneral;
    const Tensor a = random_tensor(of_a, values, random_);
    const Tensor b = random_tensor(of_b, values, random_);
    const PointwiseOptions options = {.conjugate = random_.one_in(2)};
    const Layout result = *pointwise_result(BinaryOp::kMultiply, of_a, of_b);
    const Layout out = dense ? result : aligned_view(result, random_);
    const Tensor product =
        computed({&a, &b}, out, [&](std::span<const View> in, const MutableView& into) {
          return run(gpu::plan_pointwise(BinaryOp::kMultiply, of_a, of_b, out, options),
                     PointwiseArgs{in[0], in[1], into});
        });
    EXPECT_TRUE(same_bits(product, on_cpu(a, b, out, options)));
  }

  Layout part_of(Shape shape, DType dtype) {
    for (std::int64_t& extent : shape) extent = random_.one_in(4) ? 1 : extent;
    const std::size_t dropped =
        random_.one_in(3) ? random_.between<std::size_t>(0, shape.size()) : 0;
    return aligned_view(Layout(dtype, Dims(shape).subspan(dropped)), random_);
  }

  Random random_;
};

TEST_F(GpuMultiply, EveryTailOfEveryType) {
  for (const DType dtype : all_types()) {
    for (std::int64_t n = 0; n <= 34; ++n) check(Layout(dtype, {3, n}), Layout(dtype, {n}));
    check(Layout(dtype, {20'003}), Layout(dtype, {20'003}));
    check(Layout(dtype, {300, 1}), Layout(dtype, {48}));
  }
}

TEST_F(GpuMultiply, AnyPairOfTypesAndViews) {
  for (const DType a : all_types()) {
    for (const DType b : all_types()) {
      for (int round = 0; round < (a == b ? 20 : 3) && !HasFailure(); ++round) {
        const Shape shape = random_shape(random_.between(0, 5), 2000, random_);
        check(part_of(shape, a), part_of(shape, b), false);
      }
    }
  }
}

TEST_F(GpuMultiply, InPlace) {
  const Layout layout(kComplex64, {5, 1001});
  const Tensor a = random_tensor(layout, Values::kGeneral, random_);
  const DeviceTensor both(a, stream_);
  ASSERT_TRUE(succeeds(run(gpu::plan_pointwise(BinaryOp::kMultiply, layout, layout, layout),
                           PointwiseArgs{both.view(), both.view(), both.view()})));
  EXPECT_TRUE(same_bits(both.fetch(), on_cpu(a, a, layout, {})));
}

}  // namespace
}  // namespace tenfold::test
