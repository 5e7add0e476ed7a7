"""PyTorch tensors and other DLPack producers, seen as NumPy arrays over the same memory."""
