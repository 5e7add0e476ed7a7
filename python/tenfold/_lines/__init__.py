"""Moving windows, scans, histograms and pair statistics."""
