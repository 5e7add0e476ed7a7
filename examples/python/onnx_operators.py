"""ONNX's memory-bound operators as calls to tenfold: an aid to porting an engine.

Each function takes its operator's inputs in order, and its attributes by name, with ONNX's
defaults. Where `axes` was once an attribute, it may be given either way. An operator with several
outputs gives a tuple.

    OPERATORS["ReduceMean"](data, axes, keepdims=0)
"""

import math

import numpy as np
import tenfold

SCATTER_OPS = {"none": "assign", "add": "sum", "mul": "prod", "min": "min", "max": "max"}


def reduction(reduce):
    """Gives `reduce(data, axis=, keepdims=)` the conventions that all Reduce operators share."""

    def operator(data, axes=None, *, keepdims=1, noop_with_empty_axes=0):
        # An empty list of axes means all of them by default. To tenfold, () always means none.
        axis = () if axes is None else tuple(axes)
        if not axis and not noop_with_empty_axes:
            axis = None
        # ONNX keeps the input's type, where tenfold widens integers.
        return np.asarray(reduce(data, axis=axis, keepdims=keepdims)).astype(data.dtype, copy=False)

    return operator


def limits(dtype):
    """What ReduceMax and ReduceMin give for an empty set. Without `initial`, tenfold refuses it."""
    if dtype.kind == "b":
        return False, True
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    return -np.inf, np.inf


def l1_norm(data, **how):
    # A norm is a float, which would round large integers.
    if data.dtype.kind in "iu":
        return tenfold.sum(np.abs(data), **how)
    return tenfold.norm(data, ord=1, **how)


def log_sum(data, **how):
    """The sum may be far too large for the input's type, though its logarithm is not."""
    total = tenfold.sum(data, dtype=np.float64, **how)
    with np.errstate(divide="ignore", invalid="ignore"):
        if np.isfinite(total).all():
            return np.log(total)
        # Even float64 can overflow, where a mean cannot.
        count = data.size // np.size(total)
        by_mean = np.log(tenfold.mean(data, dtype=np.float64, **how)) + np.log(count)
        return np.where(np.isfinite(total), np.log(total), by_mean)


def arg_reduction(reduce):
    def operator(data, *, axis=0, keepdims=1, select_last_index=0):
        return np.asarray(reduce(data, axis, keepdims=keepdims, last=select_last_index))

    return operator


def leading_part(data, indices, axis):
    """The view of `data` that `indices` spans along the other axes.

    ONNX's element operators let `indices` be smaller there, and never broadcast it. tenfold would
    broadcast an extent of 1, and refuse any other that differs.
    """
    slices = [slice(extent) for extent in indices.shape]
    slices[axis] = slice(None)
    return data[tuple(slices)]


def gather(data, indices, *, axis=0):
    return np.asarray(tenfold.take(data, indices, axis))


def gather_elements(data, indices, *, axis=0):
    return tenfold.take_along_axis(leading_part(data, indices, axis), indices, axis)


def gather_nd(data, indices, *, batch_dims=0):
    return np.asarray(tenfold.gather_nd(data, indices, batch_dims))


# tenfold scatters in place, so an engine that may reuse the input's buffer can skip the copies.
def scatter_elements(data, indices, updates, *, axis=0, reduction="none"):
    output = data.copy()
    target = leading_part(output, indices, axis)
    tenfold.scatter_along_axis(target, indices, updates, axis, SCATTER_OPS[reduction])
    return output


def scatter_nd(data, indices, updates, *, reduction="none"):
    return tenfold.scatter_nd(data.copy(), indices, updates, SCATTER_OPS[reduction])


def normalized(norm, x, axis, affine, epsilon):
    """ONNX normalises over all the axes from `axis` on, and tenfold over the last."""
    lines, shape = x.reshape(*x.shape[:axis], math.prod(x.shape[axis:])), x.shape[axis:]
    if all(own.ndim <= len(shape) for own in affine):
        flat = (np.broadcast_to(own, shape).ravel() for own in affine)
        return norm(lines, *flat, eps=epsilon).reshape(x.shape)
    # A scale or a bias may also vary from line to line.
    y = tenfold.multiply(norm(lines, eps=epsilon).reshape(x.shape), affine[0])
    return tenfold.add(y, affine[1], y) if len(affine) > 1 else y


def layer_normalization(x, scale, bias=None, *, axis=-1, epsilon=1e-5, stash_type=1):
    """The last two outputs are for training, and cost a further read."""
    affine = [scale] if bias is None else [scale, bias]
    axes, dtype = tuple(range(x.ndim)[axis:]), {1: np.float32, 16: "bfloat16"}[stash_type]
    found = tenfold.stats(x, ["mean", "var"], axes, dtype=np.float64, keepdims=True)
    stashed = found["mean"], 1 / np.sqrt(found["var"] + epsilon)
    y = normalized(tenfold.layer_norm, x, axis, affine, epsilon)
    return y, *(own.astype(dtype) for own in stashed)


def rms_normalization(x, scale, *, axis=-1, epsilon=1e-5, stash_type=1):
    """tenfold always sums in float64, whatever `stash_type` asks for."""
    return normalized(tenfold.rms_norm, x, axis, [scale], epsilon).astype(scale.dtype, copy=False)


def top_k(x, k, *, axis=-1, largest=1, sorted=1):
    mode = "largest" if largest else "smallest"
    return tenfold.top_k(x, k.item(), axis=axis, mode=mode, sorted=sorted)


def cumsum(x, axis, *, exclusive=0, reverse=0):
    """Both options are only views: reversed ones, and ones that lie an element apart."""
    output = np.empty_like(x)
    source, target = (np.moveaxis(a, axis.item(), 0)[:: -1 if reverse else 1] for a in (x, output))
    if exclusive:
        target[:1] = 0
        source, target = source[:-1], target[1:]
    tenfold.cumsum(source, 0, x.dtype, target)
    return output


OPERATORS = {
    "ReduceSum": reduction(tenfold.sum),
    "ReduceProd": reduction(tenfold.prod),
    "ReduceSumSquare": reduction(tenfold.sum_squares),
    # With `dtype`, a mean of integers is truncated without passing through float64.
    "ReduceMean": reduction(lambda x, **how: tenfold.mean(x, dtype=x.dtype, **how)),
    "ReduceMax": reduction(lambda x, **how: tenfold.max(x, initial=limits(x.dtype)[0], **how)),
    "ReduceMin": reduction(lambda x, **how: tenfold.min(x, initial=limits(x.dtype)[1], **how)),
    "ReduceL1": reduction(l1_norm),
    "ReduceL2": reduction(lambda x, **how: tenfold.norm(x, ord=2, **how)),
    "ReduceLogSum": reduction(log_sum),
    "ReduceLogSumExp": reduction(tenfold.logsumexp),
    "ArgMax": arg_reduction(tenfold.argmax),
    "ArgMin": arg_reduction(tenfold.argmin),
    "Gather": gather,
    "GatherElements": gather_elements,
    "GatherND": gather_nd,
    "Scatter": scatter_elements,  # its name before opset 11
    "ScatterElements": scatter_elements,
    "ScatterND": scatter_nd,
    # Before opset 13, these two took all the axes from `axis` on.
    "Softmax": lambda x, *, axis=-1: tenfold.softmax(x, axis),
    "LogSoftmax": lambda x, *, axis=-1: tenfold.log_softmax(x, axis),
    "LayerNormalization": layer_normalization,
    "RMSNormalization": rms_normalization,
    "TopK": top_k,
    "CumSum": cumsum,
    "Transpose": lambda data, *, perm=None: tenfold.copy(data.transpose(perm)),
}
