"""From columns of text to columns of values.

A survey gathers evidence from every batch of a column. A plan is a function of that evidence alone, so it does not
matter how a file is cut into batches, or in which row a fault lies.
"""
