"""What the server, the page and the feeds see of the running lines, and can do to them."""
