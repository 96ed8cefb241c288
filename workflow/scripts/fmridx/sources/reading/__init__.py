"""Reading files: tables, series and images, as people and other tools save them."""
