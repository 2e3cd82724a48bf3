"""When each row of a log was written: finding the columns, parsing them, and sorting by them."""
