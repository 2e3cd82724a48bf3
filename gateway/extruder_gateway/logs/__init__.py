"""Reading logs and tables as plants and spreadsheets save them."""
