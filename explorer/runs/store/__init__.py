"""Reading and changing runs in the database. It calls no model and writes no file."""
