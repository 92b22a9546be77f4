"""The self-check that ends every search on cells, and what it does to the confidences."""
