"""Networks as databases, benchmarks and other programs write them."""
