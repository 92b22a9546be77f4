"""Expression data as quantifiers, Cell Ranger and public archives write them."""
