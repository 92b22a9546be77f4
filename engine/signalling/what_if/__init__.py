"""What a change would do to cells: as measured where it was tried, and else as forecast."""
