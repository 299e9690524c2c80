"""The figures of a report. Importing any of them imports matplotlib."""
