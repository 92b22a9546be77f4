"""The self-check that ends every search of time series."""
