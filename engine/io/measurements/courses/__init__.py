"""Which rows make a time course, and whether they make any."""
