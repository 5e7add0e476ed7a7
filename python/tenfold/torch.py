"""Operators for PyTorch, with its signatures, that have gradients and compile.

Each is PyTorch's own function for a tensor that tenfold does not serve, such as one on a GPU.
"""

from tenfold._integrations.torch.embeddings import embedding, embedding_bag
from tenfold._integrations.torch.gathers import gather, index_add, index_select
from tenfold._integrations.torch.normalizers import layer_norm, log_softmax, rms_norm, softmax
from tenfold._integrations.torch.order import quantile, topk
from tenfold._integrations.torch.reductions import (
    amax,
    amin,
    cumsum,
    logsumexp,
    mean,
    std,
    sum,
    var,
)
from tenfold._integrations.torch.scatter import scatter

__all__ = [
    "amax",
    "amin",
    "cumsum",
    "embedding",
    "embedding_bag",
    "gather",
    "index_add",
    "index_select",
    "layer_norm",
    "log_softmax",
    "logsumexp",
    "mean",
    "quantile",
    "rms_norm",
    "scatter",
    "softmax",
    "std",
    "sum",
    "topk",
    "var",
]
