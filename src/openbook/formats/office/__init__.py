"""Word-processor files, slides and spreadsheets. `word`, `slides`, `workbook`, `delimited` and `container` parse."""
