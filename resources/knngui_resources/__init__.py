"""Files that ship with knngui: sample tables, icons and help."""
