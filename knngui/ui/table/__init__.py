"""The table editor: a spreadsheet-like view of the open table, linked to the map."""
