"""What is the pressure, then? Its own last good level, plus the change that the others imply."""
