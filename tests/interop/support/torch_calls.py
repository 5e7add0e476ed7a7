"""Calls that tenfold.torch and PyTorch both take, and the tensors for them."""

from typing import NamedTuple

import torch
from torch.nn import functional


def scatter_by_loop(src, index, dim=0, dim_size=None, reduce="sum"):
    """PyTorch Geometric's scatter, slot by slot."""
    reducers = {"sum": torch.sum, "mean": torch.mean, "mul": torch.prod, "min": torch.amin,
                "max": torch.amax, "any": lambda x, axis: x.select(axis, -1)}  # fmt: skip
    slots = []
    for slot in range(int(index.max()) + 1 if dim_size is None else dim_size):
        own = src.index_select(dim, (index == slot).nonzero()[:, 0])
        is_empty = own.shape[dim] == 0 and reduce != "mul"
        slots.append((torch.sum if is_empty else reducers[reduce])(own, dim).to(src.dtype))
    return torch.stack(slots, dim)


def pytorchs(name):
    if name == "scatter":
        return scatter_by_loop
    is_layer = name in ("embedding", "embedding_bag", "layer_norm", "rms_norm")
    return getattr(functional if is_layer else torch, name)


class Data:
    """Stands for a tensor of distinct numbers."""

    def __init__(self, *shape):
        self.shape = shape

    def made(self, dtype, strided, generator):
        count = torch.Size(self.shape).numel()
        x = (torch.randperm(count, generator=generator) - count // 2 + 0.5).view(self.shape)
        x = (x * 4 / 2 ** count.bit_length() if dtype.is_floating_point else x).to(dtype)
        if not strided:
            return x
        turned = list(reversed(range(x.ndim)))
        return x.permute(turned).repeat_interleave(2, -1)[..., ::2].permute(turned)


class Call(NamedTuple):
    name: str
    args: tuple
    kwargs: dict

    def operands(self, dtype=torch.float64, strided=False, grad=False):
        generator = torch.Generator().manual_seed(0)

        def made(value):
            if isinstance(value, Data):
                return value.made(dtype, strided, generator).detach().requires_grad_(grad)
            return value

        return tuple(map(made, self.args)), {key: made(x) for key, x in self.kwargs.items()}

    def __str__(self):
        shown = [x.shape if isinstance(x, (Data, torch.Tensor)) else x for x in self.args]
        return f"{self.name}{shown}{[*self.kwargs]}".replace("torch.Size", "")


def call(name, *args, **kwargs):
    return Call(name, args, kwargs)


X, TABLE, ROWS = Data(4, 5, 3), Data(7, 3), Data(6, 3)
INDEX = torch.tensor([4, 0, 2, 0, 4, 4])
GRID = torch.tensor([[[1, 0], [3, 3]], [[2, 2], [0, 1]]])
OFFSETS = torch.tensor([0, 2, 2, 5])

# One for each function, and one for each further operator that a gradient needs.
BASIC = [
    call("sum", X, (0, 2)),
    call("mean", X, 1, True),
    call("var", X, -1),
    call("std", X, (0, 1), correction=0),
    call("amax", X, 1),
    call("amin", X, (0, -1), True),
    call("logsumexp", X, (0, 2)),
    call("cumsum", X, 1),
    call("topk", X, 2, 1),
    call("quantile", X, 0.3, 1),
    call("softmax", X, 1),
    call("log_softmax", X, -1),
    call("layer_norm", Data(3, 2, 40), (40,), Data(40), Data(40)),
    call("rms_norm", X, (3,), Data(3)),
    call("index_select", X, 1, INDEX),
    call("gather", X, 0, GRID),
    call("index_add", TABLE, 0, INDEX, ROWS, alpha=2),
    call("embedding", GRID, TABLE, 3),
    call("embedding_bag", INDEX, TABLE, OFFSETS, mode="sum", per_sample_weights=Data(6)),
    call("embedding_bag", INDEX, TABLE, OFFSETS, mode="max", padding_idx=0),
    call("scatter", ROWS, INDEX, 0, 6, "mean"),
    call("scatter", ROWS, INDEX, reduce="max"),
]
FURTHER = [
    *(
        call(name, X, *more)
        for name in ("sum", "mean", "var", "std", "amax", "amin")
        for more in ([], [[-1, 0]])
    ),
    *(call(name, X, ()) for name in ("sum", "mean", "amax")),
    call("sum", X, None, True),
    call("mean", X, axis=1, keepdims=True),
    call("softmax", X, axis=0),
    call("var", X, False),
    call("std", X, 0, False, True),
    call("var", X, 1, correction=1.5, keepdim=True),
    call("logsumexp", X, -1, True),
    call("cumsum", X, -3),
    call("topk", X, 0),
    call("topk", X, 4, 0, False),
    call("quantile", X, 0.5, keepdim=True),
    *(
        call("quantile", X, 0.4, -2, True, interpolation=way)
        for way in ("lower", "higher", "nearest", "midpoint")
    ),
    call("layer_norm", X, (5, 3), None, Data(5, 3)),
    call("layer_norm", X, [3], eps=0.1),
    call("rms_norm", Data(2, 33), (33,), eps=0.5),
    call("index_select", X, -2, INDEX.int()),
    call("gather", X, -2, GRID[:1].expand(3, 2, 2)),
    call("index_add", Data(3, 5), 1, INDEX, Data(3, 6)),
    call("embedding", INDEX.int(), TABLE, -3),
    call("embedding", INDEX, TABLE, scale_grad_by_freq=True),
    *(
        call("embedding_bag", *bags, mode=mode, padding_idx=padding)
        for bags in ([INDEX.view(3, 2), TABLE], [INDEX.int(), TABLE, OFFSETS.int()])
        for mode in ("sum", "mean", "max")
        for padding in (None, -3)
    ),
    call("embedding_bag", INDEX, TABLE, torch.tensor([0, 1, 6]), include_last_offset=True),
    call(
        "embedding_bag",
        INDEX,
        TABLE,
        OFFSETS,
        mode="sum",
        per_sample_weights=Data(6),
        padding_idx=4,
    ),
    *(call("scatter", Data(2, 6, 3), INDEX, -2, 7, way) for way in ("sum", "mean", "min", "mul")),
    call("scatter", Data(6), INDEX.int()),
]

NONE = torch.zeros(0, dtype=torch.int64)
EMPTY = [
    *(
        call(name, Data(*shape), 1)
        for name in ("sum", "mean", "logsumexp", "cumsum", "softmax", "log_softmax")
        for shape in ((0, 3), (3, 0))
    ),
    call("amax", Data(0, 3), 1),
    call("topk", Data(0, 3), 2),
    call("layer_norm", Data(0, 40), (40,), Data(40), Data(40)),
    call("rms_norm", Data(3, 0), (0,), Data(0)),
    call("index_select", TABLE, 0, NONE),
    call("index_select", Data(7, 0), 0, INDEX),
    call("gather", TABLE, 0, NONE.view(0, 3)),
    call("index_add", TABLE, 0, NONE, Data(0, 3)),
    call("embedding", NONE.view(2, 0), TABLE),
    *(call("embedding_bag", NONE, TABLE, OFFSETS * 0, mode=way) for way in ("sum", "mean", "max")),
    *(call("scatter", Data(0, 3), NONE, 0, 2, way) for way in ("sum", "mean", "max", "mul")),
]
