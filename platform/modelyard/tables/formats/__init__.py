"""From a file of any format to batches of cells. `opening.open_table` is the way in."""
