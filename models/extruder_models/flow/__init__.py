"""What a screw delivers: the laws, the dies it works against, and the file that holds them."""
