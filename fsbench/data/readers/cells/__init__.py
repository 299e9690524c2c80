"""From rows of text cells to a table: what CSV, workbooks and their kin share."""
