"""From the tables that were read to a data set: joining them, and giving each column its role."""
