"""Lazy windows, scans, histograms and pairs."""
