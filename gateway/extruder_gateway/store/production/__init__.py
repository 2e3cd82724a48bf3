"""What a line made, summed up from its history and kept for longer."""
