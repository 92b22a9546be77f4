"""The FCS format: its segments, its keywords and how it stores numbers."""
