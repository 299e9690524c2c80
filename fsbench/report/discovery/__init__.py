"""What `discover` prints and writes."""
