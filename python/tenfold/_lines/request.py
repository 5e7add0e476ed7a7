"""The names in this family, and what each asks of the extension."""

WINDOWS = ("move_sum", "move_mean", "move_var", "move_std", "move_min", "move_max", "move_median")
# The extension's scan, and whether NaN is left out of it.
SCANS = {
    "cumsum": ("cumsum", False),
    "cumprod": ("cumprod", False),
    "nancumsum": ("cumsum", True),
    "nancumprod": ("cumprod", True),
    "cummin": ("cummin", False),
    "cummax": ("cummax", False),
}
PAIRS = ("covariance", "correlation", "linear_fit")
COUNTS = ("histogram", "histogram2d", "bincount")
NORMALIZERS = ("softmax", "log_softmax", "layer_norm", "rms_norm")
