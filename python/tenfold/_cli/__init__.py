"""The parts of ``python -m tenfold``, which times tenfold beside NumPy."""
