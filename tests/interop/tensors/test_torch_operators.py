"""tenfold.torch gives PyTorch's results, gradients and errors."""

import inspect
import math
import warnings

import pytest
import tenfold.torch as tt
import torch
from tenfold._integrations.torch import operators
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch_calls import (
    BASIC,
    EMPTY,
    FURTHER,
    GRID,
    INDEX,
    OFFSETS,
    ROWS,
    TABLE,
    Data,
    X,
    call,
    pytorchs,
)

ALL = [*BASIC, *FURTHER]
WITHOUT_SECOND = ("softmax", "log_softmax", "layer_norm", "rms_norm", "embedding_bag")


class Recorder(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if op.namespace == "tenfold":
            self.seen.append((op, args))
        return op(*args, **(kwargs or {}))


@pytest.fixture(params=["dispatched", "direct"])
def _by_tenfold(monkeypatch, request):
    """Fails unless tenfold's kernels do the work."""
    monkeypatch.setattr(operators, "by_pytorch", lambda *_: pytest.fail("a kernel refused it"))
    if request.param == "direct":
        yield
        return
    with Recorder() as recorder:
        yield
    assert recorder.seen


def first(result):
    return result[0] if isinstance(result, tuple) else result


def leaves_of(args, kwargs):
    return [x for x in (*args, *kwargs.values()) if getattr(x, "requires_grad", False)]


def with_gradients(function, args, kwargs):
    result = function(*args, **kwargs)
    values = first(result)
    upstream = (torch.arange(values.numel()) % 7 - 2.5).view(values.shape).to(values.dtype)
    return result, torch.autograd.grad(values, leaves_of(args, kwargs), upstream)


def assert_like_pytorch(name, args, kwargs, **tolerance):
    ours, theirs = (with_gradients(f, args, kwargs) for f in (getattr(tt, name), pytorchs(name)))
    assert type(ours[0]) is type(theirs[0])
    assert_close(ours, theirs, equal_nan=True, **tolerance)


def test_a_plain_call_goes_past_the_dispatcher_and_the_profiler_sees_the_operator():
    x = torch.ones(3, requires_grad=True)
    assert tt.sum(x).grad_fn.name() == "tenfold::sumBackward"
    with torch.autograd.profiler.profile() as profile:
        tt.sum(x)
    assert "tenfold::sum" in [event.name for event in profile.function_events]


def test_every_function_is_tried():
    assert {own.name for own in BASIC} == {*tt.__all__}


@pytest.mark.parametrize("name", ["embedding", "embedding_bag", "layer_norm", "rms_norm"])
def test_signatures(name):
    ours, theirs = (inspect.signature(f).parameters for f in (getattr(tt, name), pytorchs(name)))
    assert [(p.name, p.default) for p in ours.values()] == [
        (p.name, p.default) for p in theirs.values()
    ]


@pytest.mark.usefixtures("_by_tenfold")
@pytest.mark.parametrize("strided", [False, True])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("own", ALL, ids=str)
def test_results_and_gradients(own, dtype, strided):
    assert_like_pytorch(own.name, *own.operands(dtype, strided, grad=True))


@pytest.mark.usefixtures("_by_tenfold")
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
@pytest.mark.parametrize("own", [own for own in ALL if own.name != "quantile"], ids=str)
def test_16_bit_floats_are_near_the_wide_results(own, dtype):
    """The data is exact in 16 bits."""
    got, gradients = with_gradients(getattr(tt, own.name), *own.operands(dtype, grad=True))
    want, wanted = with_gradients(pytorchs(own.name), *own.operands(grad=True))
    eps = torch.finfo(dtype).eps
    assert_close(first(got), first(want).to(dtype), rtol=2 * eps, atol=1e-4)
    for gradient, wide in zip(gradients, wanted, strict=True):
        assert_close(gradient, wide.to(dtype), rtol=0, atol=4 * eps * wide.abs().max().item())


@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.uint8, torch.int32, torch.int64, torch.complex64], ids=str
)
@pytest.mark.parametrize("own", [own for own in BASIC if own.name != "scatter"], ids=str)
def test_other_types_give_what_pytorch_does(own, dtype):
    args, kwargs = own.operands(dtype)
    try:
        want = pytorchs(own.name)(*args, **kwargs)
    except RuntimeError as error:
        with pytest.raises(type(error)):
            getattr(tt, own.name)(*args, **kwargs)
    else:
        assert_close(first(getattr(tt, own.name)(*args, **kwargs)), first(want))


@pytest.mark.parametrize("to", [torch.int16, torch.bfloat16, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize("given", [torch.bool, torch.int64, torch.float16, torch.float64], ids=str)
def test_the_input_is_converted_to_dtype_first(given, to):
    x = torch.tensor([[0.75, 2.5, 0], [-1.5, 3, 1.25]]).to(given)
    for name in ("sum", "cumsum", "mean")[: 3 if to.is_floating_point else 2]:
        assert_close(getattr(tt, name)(x, 1, dtype=to), getattr(torch, name)(x, 1, dtype=to))


@pytest.mark.parametrize("own", EMPTY, ids=str)
def test_empty_inputs(own):
    assert_like_pytorch(own.name, *own.operands(grad=True))


def of_leaves(own):
    args, kwargs = own.operands(grad=True)
    leaves = leaves_of(args, kwargs)

    def function(*tensors):
        fresh = {id(old): new for old, new in zip(leaves, tensors, strict=True)}
        named = {key: fresh.get(id(x), x) for key, x in kwargs.items()}
        return first(getattr(tt, own.name)(*(fresh.get(id(x), x) for x in args), **named))

    return function, leaves


def is_true_gradient(own):
    """PyTorch keeps a padding row still, and scales by frequency, on purpose."""
    return own.name != "embedding"


@pytest.mark.parametrize(
    "own",
    [*filter(is_true_gradient, ALL), call("embedding", GRID, TABLE), call("var", X, ())],
    ids=str,
)
def test_first_derivatives_are_right_and_second_ones_right_or_refused(own):
    function, leaves = of_leaves(own)
    assert torch.autograd.gradcheck(function, leaves)
    if own.name in WITHOUT_SECOND or "mul" in own.args:
        with pytest.raises(RuntimeError, match="no second derivative"):
            torch.autograd.gradgradcheck(function, leaves, fast_mode=True)
    else:
        assert torch.autograd.gradgradcheck(function, leaves, fast_mode=True)


@pytest.mark.filterwarnings("ignore:The .grad attribute", "ignore:bitcount")  # from opcheck itself
@pytest.mark.parametrize("own", BASIC, ids=str)
def test_opcheck(own):
    """Of all the operators that a call and its gradient use."""
    dtype = torch.float32 if own.name == "quantile" or len(own.name) % 2 else torch.bfloat16
    with Recorder() as recorder:
        with_gradients(getattr(tt, own.name), *own.operands(dtype, strided=True, grad=True))
    for op, args in dict(recorder.seen).items():
        differentiates = op is recorder.seen[0][0] or op.name().endswith(
            ("_sum", "gather_gradient")
        )

        def fresh(x, differentiates=differentiates):
            if not isinstance(x, torch.Tensor):
                return x
            x = x.clone() if 0 in x.stride() else x
            return x.detach().requires_grad_(differentiates and x.is_floating_point())

        torch.library.opcheck(op, tuple(map(fresh, args)))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("own", BASIC, ids=str)
def test_autocast_gives_pytorchs_types(own, dtype):
    args, kwargs = own.operands(dtype)
    with torch.autocast("cpu"):
        got, want = (first(f(*args, **kwargs)) for f in (getattr(tt, own.name), pytorchs(own.name)))
    assert_close(got, want, rtol=0.02, atol=0.02)


@pytest.mark.usefixtures("_by_tenfold")
def test_a_norm_of_bfloat16_with_float32_parameters():
    (x, _, weight, bias), _ = call("", Data(5, 40), 0, Data(40), Data(40)).operands(
        torch.float32, grad=True
    )
    narrow = x.detach().bfloat16().requires_grad_()
    got, (_, *gradients) = with_gradients(tt.layer_norm, (narrow, (40,), weight, bias), {})
    want, (_, *wanted) = with_gradients(pytorchs("layer_norm"), (x, (40,), weight, bias), {})
    assert_close(got, want.bfloat16())
    assert_close(gradients, wanted)


@pytest.mark.parametrize(
    "dtype", [torch.bfloat16, torch.float16, torch.float32, torch.float64], ids=str
)
def test_the_default_eps_of_rms_norm(dtype):
    x = torch.full((2, 4), 1e-8 if dtype == torch.float64 else 3e-4, dtype=dtype)
    assert_close(tt.rms_norm(x, (4,)), pytorchs("rms_norm")(x, (4,)))


@pytest.mark.parametrize("name", ["amax", "amin", "logsumexp", "std"])
def test_ties_and_constant_rows(name):
    x = torch.tensor([[1.0, 3, 3, 1], [2, 2, 2, 2], [0, -0.0, -1, 0]], requires_grad=True)
    assert_like_pytorch(name, (x, 1), {})


@pytest.mark.parametrize("reduce", ["max", "min", "mul"])
def test_ties_and_zeros_in_a_scatter(reduce):
    x = torch.tensor([[0.0, 2], [5, 0], [0, 0], [5, 3], [0, 2], [-1, 2]], requires_grad=True)
    assert_like_pytorch("scatter", (x, INDEX), {"reduce": reduce})


def test_any_of_a_scatter_is_the_last_and_a_mean_does_not_overflow():
    x = torch.arange(6.0) + 60000
    assert tt.scatter(x, INDEX, reduce="any").tolist() == [60003, 0, 60002, 0, 60005]
    assert tt.scatter(x.half(), INDEX, reduce="mean").tolist() == [60000, 0, 60000, 0, 60000]
    assert tt.scatter(x.long(), INDEX, reduce="mean").tolist() == [60002, 0, 60002, 0, 60003]


@pytest.mark.parametrize("shape", [(1, 9), (40, 9), (2, 5000), (1, 400_000)])
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.float64], ids=str)
def test_nan_is_the_greatest_in_topk(shape, dtype):
    x = torch.randn(shape).to(dtype)
    x[:, 2], x[:, 5], x[:, -1] = -math.nan, math.inf, math.nan
    for k in (1, 2, 4, 9):
        for largest in (True, False):
            got = tt.topk(x, k, largest=largest)
            assert_close(
                got.values, x.topk(k, largest=largest).values, rtol=0, atol=0, equal_nan=True
            )
    assert tt.topk(x, 3).indices.tolist() == [[2, shape[1] - 1, 5]] * shape[0]


@pytest.mark.parametrize("way", ["linear", "lower", "higher", "nearest", "midpoint"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_quantiles_round_their_ranks_as_pytorch_does(way, dtype):
    for length in (1, 11, 21, 101):
        x = (torch.arange(3 * length) * 20 % 307).view(3, length).to(dtype).requires_grad_()
        q = torch.linspace(0, 1, 101, dtype=dtype).requires_grad_(way == "linear")
        assert_like_pytorch(
            "quantile",
            (x, q, 1),
            {"interpolation": way},
            rtol=1e-5,
            atol=2e-2 if dtype == torch.float32 else 1e-9,
        )
        for level in (0.1, 0.3, 0.7, 0.35):
            assert_like_pytorch("quantile", (x, level, 1), {"interpolation": way})
    assert tt.quantile(torch.tensor([1, math.nan, 2]), 0.0, interpolation=way).isnan()


@pytest.mark.parametrize(
    "own",
    [
        call("embedding", GRID, TABLE, 3, sparse=True),
        call("embedding_bag", INDEX, TABLE, OFFSETS, sparse=True, padding_idx=2),
        call(
            "embedding_bag",
            INDEX,
            TABLE,
            OFFSETS,
            mode="sum",
            sparse=True,
            per_sample_weights=Data(6),
        ),
        call("gather", X, 0, GRID, sparse_grad=True),
    ],
    ids=str,
)
def test_sparse_gradients(own):
    operands = own.operands(grad=True)
    ours, theirs = (
        with_gradients(f, *operands)[1] for f in (getattr(tt, own.name), pytorchs(own.name))
    )
    assert ours[0].is_sparse
    assert_close([x.to_dense() for x in ours], [x.to_dense() for x in theirs])


def test_a_bag_scales_by_frequency_as_an_embedding_does():
    (table,), _ = call("", TABLE).operands(grad=True)
    options = {"scale_grad_by_freq": True}
    got = with_gradients(tt.embedding_bag, (INDEX.view(2, 3), table), {"mode": "sum", **options})
    summed = pytorchs("embedding")(INDEX.view(2, 3), table, **options).sum(1)
    assert_close(got, with_gradients(lambda _: summed, (table,), {}))


@pytest.mark.parametrize("name", ["embedding", "embedding_bag"])
def test_max_norm_shortens_rows_in_place(name):
    ours, theirs = (torch.nn.Parameter(torch.arange(21.0).view(7, 3)) for _ in range(2))
    got = getattr(tt, name)(INDEX.view(2, 3), ours, max_norm=2.0)
    assert_close((got, ours), (pytorchs(name)(INDEX.view(2, 3), theirs, max_norm=2.0), theirs))


WRONG = [
    call("sum", X, 3),
    call("sum", X, (1, -2)),
    call("sum", X, "time"),
    call("mean", INDEX),
    call("var", X, 0, True, correction=1),
    call("amax", Data(3, 0), 1),
    call("cumsum", X, -4),
    call("topk", X, 4),
    call("topk", X, -1),
    call("quantile", X, 1.5),
    call("quantile", X, torch.tensor([0.5, -0.1], dtype=torch.float64)),
    call("quantile", Data(0), 0.5),
    call("quantile", X, 0.5, 3),
    call("quantile", X, 0.5, interpolation="cubic"),
    call("softmax", X, 5),
    call("layer_norm", X, (5,)),
    call("layer_norm", X, (3,), Data(4)),
    call("layer_norm", X, (3,), torch.ones(3)),
    *(
        call("index_select", X, 0, torch.tensor([i], dtype=t))
        for i in (-1, 4)
        for t in (torch.int32, torch.int64)
    ),
    call("index_select", X, 0, GRID),
    call("index_select", X, 0, torch.ones(1)),
    call("gather", X, 0, -GRID),
    call("gather", X, 0, GRID[0]),
    call("gather", Data(4, 1, 2), 0, GRID),
    call("index_add", TABLE, 0, -INDEX, ROWS),
    call("index_add", TABLE, 0, INDEX, Data(6, 1)),
    call("index_add", TABLE, 0, INDEX, torch.ones(6, 3)),
    call("embedding", -INDEX, TABLE),
    call("embedding", INDEX, TABLE, 7),
    call("embedding_bag", -INDEX, TABLE, OFFSETS),
    call("embedding_bag", INDEX, TABLE),
    call("embedding_bag", INDEX, TABLE, OFFSETS + 1),
    call("embedding_bag", INDEX, TABLE, OFFSETS * 2),
    call("embedding_bag", INDEX, TABLE, OFFSETS, mode="median"),
    call("embedding_bag", INDEX, TABLE, OFFSETS, mode="max", sparse=True),
    call("embedding_bag", INDEX, TABLE, OFFSETS, per_sample_weights=Data(6)),
]


@pytest.mark.parametrize("own", WRONG, ids=str)
def test_errors_are_pytorchs(own):
    args, kwargs = own.operands()
    with pytest.raises((RuntimeError, IndexError, TypeError, ValueError, AssertionError)) as want:
        pytorchs(own.name)(*args, **kwargs)
    with pytest.raises(want.type) as got:
        getattr(tt, own.name)(*args, **kwargs)
    assert want.type is TypeError or str(got.value) == str(want.value)


@pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
def test_errors_of_scatter(reduce):
    x = torch.ones(6, 3)
    for index, size in (-INDEX, 5), (INDEX, 4), (INDEX[:5], 5), (INDEX[:1], 5):
        with pytest.raises(RuntimeError):
            tt.scatter(x, index, 0, size, reduce)
    for wrong, text in (
        ((GRID,), "one dimension"),
        ((INDEX, 2), "dim is 2"),
        ((INDEX, 0, 5, "std"), "std"),
    ):
        with pytest.raises(ValueError, match=text):
            tt.scatter(x, *wrong)


def test_no_degree_of_freedom_warns():
    with pytest.warns(UserWarning, match="degrees of freedom"):
        assert tt.var(torch.ones(2, 1), 1).isnan().all()


@pytest.mark.parametrize("own", BASIC, ids=str)
def test_another_device_goes_to_pytorch(own):
    args, kwargs = own.operands()
    if own.name == "scatter" and len(args) == 2:
        kwargs["dim_size"] = 5
    want = first(getattr(tt, own.name)(*args, **kwargs))

    def moved(x):
        return x.to("meta") if isinstance(x, torch.Tensor) else x

    with Recorder() as recorder:
        got = first(
            getattr(tt, own.name)(*map(moved, args), **{k: moved(x) for k, x in kwargs.items()})
        )
    assert (got.is_meta, got.shape, recorder.seen) == (True, want.shape, [])


def test_scalars_out_lazy_bits_and_subclasses():
    class Marked(torch.Tensor):
        pass

    x, out = torch.tensor([[1 + 2j, 3 - 1j]]), torch.empty(0)
    assert_close(tt.sum(x.conj(), 1), torch.tensor([4 - 1j]))
    assert tt.cumsum(x.conj().imag, 1).tolist() == [[-2, -1]]
    assert tt.sum(x.real, 1, out=out) is out
    assert (out.tolist(), tt.softmax(torch.tensor(3.0), 0).item()) == ([4], 1)
    assert type(tt.mean(x.real.as_subclass(Marked))) is Marked


def test_forward_mode_and_function_transforms_lose_nothing():
    x, tangent = torch.randn(2, 3, 5).unbind()
    with warnings.catch_warnings(action="ignore"):  # of PyTorch's own use of torch.jit
        for transform in (
            lambda f: torch.func.jvp(f, (x,), (tangent,)),
            lambda f: torch.func.vmap(f)(x),
            lambda f: torch.func.hessian(f)(x[0]),
        ):
            assert_close(*(transform(lambda y, m=m: m.softmax(y, -1)) for m in (tt, torch)))
        with torch.autograd.forward_ad.dual_level():
            dual = tt.sum(torch.autograd.forward_ad.make_dual(x, tangent), 0)
            assert_close(torch.autograd.forward_ad.unpack_dual(dual).tangent, tangent.sum(0))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_a_result_may_be_changed_in_place(dtype):
    x = torch.ones(7, 3, dtype=dtype, requires_grad=True)
    tt.index_select(x, 0, INDEX).mul_(2).relu_().sum().backward()
    assert x.grad[:, 0].tolist() == [4, 0, 2, 0, 6, 0, 0]
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        tt.softmax(x, 0).mul_(2).sum().backward()


def test_float16_gradients_do_not_overflow_on_the_way():
    def gradient(function, x, upstream):
        result = function(x.requires_grad_())
        return torch.autograd.grad(result, x, torch.full_like(result, upstream))[0].flatten()

    many, zeros = torch.ones(2**17, 1, dtype=torch.half), torch.zeros(2**17, dtype=torch.int64)
    for function in (
        lambda x: tt.scatter(x, zeros, reduce="mean"),
        lambda x: tt.scatter(x, zeros, reduce="max"),
        tt.amax,
        tt.mean,
    ):
        assert gradient(function, many, 1024)[0] == 2**-7
    assert gradient(tt.var, torch.tensor([0, 0.5]).half(), 4e4).tolist() == [-2e4, 2e4]
    assert gradient(lambda x: tt.cumsum(x, 0, dtype=torch.half), torch.zeros(70_000), 1)[0] == 7e4


@pytest.mark.parametrize("value", [1e100, 1e152, -1.7e308])
def test_the_gradient_of_a_huge_constant_line(value):
    huge, zeros = (
        torch.full((4,), own, dtype=torch.float64).requires_grad_() for own in (value, 0)
    )
    assert_close(
        with_gradients(tt.layer_norm, (huge, (4,)), {}),
        with_gradients(pytorchs("layer_norm"), (zeros, (4,)), {}),
    )


def test_the_gradient_of_a_weight_does_not_depend_on_the_layout():
    x, weight = (
        torch.randn(1000, 100, dtype=torch.float64),
        torch.ones(100).double().requires_grad_(),
    )
    found = [
        with_gradients(tt.layer_norm, (own, (100,), weight), {}) for own in (x, x.T.contiguous().T)
    ]
    assert_close(*found, rtol=0, atol=0)


def test_what_is_unusual_in_embeddings_and_scatters():
    table = torch.ones(5, 2, requires_grad=True)
    assert tt.embedding_bag(INDEX, table, OFFSETS[:0], mode="max").shape == (0, 2)
    jacobians = [
        torch.autograd.functional.jacobian(lambda w, f=f: f(INDEX, w), table, vectorize=True)
        for f in (tt.embedding, pytorchs("embedding"))
    ]
    assert_close(*jacobians)
    scaled = tt.embedding(INDEX, table, scale_grad_by_freq=True).square().sum()
    with pytest.raises(RuntimeError, match="no second derivative"):
        torch.autograd.grad(scaled, table, create_graph=True)
    x = torch.tensor([1, math.nan, 2, 3, 4, 5], requires_grad=True)
    assert_like_pytorch("scatter", (x, INDEX, 0, torch.tensor(6), "max"), {})
