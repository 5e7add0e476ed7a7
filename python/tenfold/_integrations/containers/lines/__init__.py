"""Windows, scans, histograms and pairs of containers."""
