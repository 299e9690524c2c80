"""Steps that are fitted on training rows."""
