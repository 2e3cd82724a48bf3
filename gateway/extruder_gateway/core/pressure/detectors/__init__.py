"""What is wrong with this instrument? Each detector owns its state, and only returns evidence."""
