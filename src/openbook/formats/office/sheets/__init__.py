"""Each spreadsheet format is read into a `Sheet`, and `layout` finds the tables in it."""
