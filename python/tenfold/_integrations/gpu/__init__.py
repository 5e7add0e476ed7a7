"""What `tenfold.experimental.cuda` needs of PyTorch and CuPy."""
