"""What each command does, short of parsing and printing."""
