"""Which of a file's channels are variables, and what they are called."""
